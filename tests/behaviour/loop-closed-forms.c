// Sums of counters keep their values when they wrap, when the counter is narrower than the sum, and at the fewest trips.
#include <stdio.h>

#define OPAQUE __attribute__((noinline))

OPAQUE unsigned char narrow_sum(unsigned n) {
    unsigned char sum = 3;
    for (unsigned i = 0; i < n; i++) sum += i;
    return sum;
}

OPAQUE unsigned long wide_squares(int from, int to) {
    unsigned long sum = 0;
    for (int i = from; i < to; i++) sum += (long)i * i;
    return sum;
}

OPAQUE unsigned sum_of_sums(unsigned n, unsigned step) {
    unsigned inner = 5, outer = 7;
    for (unsigned i = n; i != 0; i--) {
        outer -= inner;
        inner += i * step;
    }
    return outer ^ inner;
}

OPAQUE unsigned triangle(int n) {
    unsigned count = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) count += 3;
    return count;
}

int main(void) {
    static const unsigned counts[] = {0, 1, 2, 3, 4, 255, 256, 257, 513, 4099};
    for (unsigned at = 0; at < sizeof counts / sizeof *counts; at++) {
        unsigned n = counts[at];
        printf("%u %lu %u %u\n", narrow_sum(n), wide_squares(-2000000000, n - 2000000000), sum_of_sums(n, 0x9e3779b9), triangle(n));
    }
    return 0;
}
