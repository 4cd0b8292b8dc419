// Each chain of calls is far longer than the stack is deep.
#include <stdio.h>

#define TAIL __attribute__((musttail)) return
#define APART __attribute__((noinline))

typedef struct { long low, high; } Pair;
typedef struct { long words[20]; } Large;

APART Pair odd(long left, long a, long b, long c, long d, long e, long f, long g, double x);
Pair (*volatile indirect)(long, long, long, long, long, long, long, long, double) = odd;

APART Pair even(long left, long a, long b, long c, long d, long e, long f, long g, double x) {
    if (left == 0) return (Pair){a + 2 * f, g + x};
    TAIL indirect(left - 1, b, c, d, e, f, g, a + 1, x + 1);
}
APART Pair odd(long left, long a, long b, long c, long d, long e, long f, long g, double x) {
    TAIL even(left - 1, a, b, c, d, e, g, f, x);
}

APART long double pong(int left, long double sum);
APART long double ping(int left, long double sum) {
    if (left == 0) return sum;
    TAIL pong(left - 1, sum + 1);
}
APART long double pong(int left, long double sum) { TAIL ping(left - 1, sum + 0.5); }

APART Large fetch(int left);
APART Large relay(int left) { TAIL fetch(left - 1); }
APART Large fetch(int left) {
    if (left == 0) return (Large){{[19] = 8}};
    TAIL relay(left);
}

int main(void) {
    Pair pair = even(2000000, 1, 2, 3, 4, 5, 6, 7, 0);
    printf("%ld %ld %Lg %ld\n", pair.low, pair.high, ping(2000000, 0), fetch(2000000).words[19]);
}
