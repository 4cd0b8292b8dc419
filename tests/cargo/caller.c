unsigned triangle(unsigned last);
int main(void) { return triangle(4) != 10; }
