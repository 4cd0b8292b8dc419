int twice(int x) { return x * SIX / 3; }
