static int square(int x) {
    return x * x;
}

int sum_of_squares(const int *items, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += square(items[i]);
    return sum;
}
