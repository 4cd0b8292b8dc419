// The types that the calling convention treats differently, each with a function that mixes two of them.
#include <stdarg.h>

typedef struct { char a, b, c; } Bytes;
typedef struct { float x, y, z; } Floats;
typedef struct { long n; double d; } Mixed;
typedef struct { char text[21]; } Odd;
typedef struct { char text[1003]; } Large;
typedef struct { long double l; int n; } Aligned;
typedef int Lanes __attribute__((vector_size(16)));

#define SHAPES(X)                                                                  \
    X(narrow, signed char, a - b)                                                  \
    X(truth, _Bool, a ^ b)                                                         \
    X(wide, __int128, a * b)                                                       \
    X(single, float, a / b)                                                        \
    X(extended, long double, a / b)                                                \
    X(quadruple, __float128, a / b)                                                \
    X(half, _Float16, a / b)                                                       \
    X(complex, _Complex long double, a * b)                                        \
    X(lanes, Lanes, a - b)                                                         \
    X(bytes, Bytes, ((Bytes){a.c, b.a, a.b}))                                      \
    X(floats, Floats, ((Floats){a.z, b.x, b.z}))                                   \
    X(mixed, Mixed, ((Mixed){a.n - b.n, b.d}))                                     \
    X(odd, Odd, (a.text[20] += b.text[20], a))                                     \
    X(large, Large, (a.text[1002] += b.text[1001], a))                             \
    X(aligned, Aligned, ((Aligned){a.l - b.l, b.n}))

// The first operand finds registers free, and the second finds few or none.
#define PARAMETERS(T) T a, int i, int j, int k, double p, double q, double r, double s, double t, double u, T b, short last
#define ARGUMENTS(a, b) a, 1, 2, 3, 1, 2, 3, 4, 5, 6, b, -7
#define BODY(mix) { return i + j + k + p + q + r + s + t + u + last == 20 ? mix : b; }

static inline long double sum_of(const char *kinds, va_list list) {
    long double sum = 0;
    for (; *kinds; kinds++)
        sum = 2 * sum + (*kinds == 'i'   ? va_arg(list, int)
                         : *kinds == 'd' ? va_arg(list, double)
                         : *kinds == 'l' ? va_arg(list, long double)
                         : *kinds == 'm' ? va_arg(list, Mixed).d
                                         : va_arg(list, Odd).text[20]);
    return sum;
}
