// The built-in functions that clang turns into intrinsics, in each floating-point format.
#include <errno.h>
#include <math.h>
#include <stdio.h>

static volatile long double samples[] = {0, -0.0, 1e-42L, -1e-310L, 1e-4940L, 0.5, -2.5, 1e30, INFINITY, -INFINITY, NAN};

#define SHOW(T, s)                                                                                              \
    for (unsigned at = 0; at < sizeof samples / sizeof *samples; at++) {                                        \
        T x = samples[at], y = samples[6], whole;                                                               \
        int exponent = 0;                                                                                       \
        printf("%d%d%d%d%d", isnan(x), !!isinf(x), isfinite(x), isnormal(x), fpclassify(x));                    \
        printf(" %d%d%d", !!signbit(x), __builtin_issubnormal(x), __builtin_isfpclass(x, 0x2a2));               \
        T results[] = {fmin##s(x, y), fmax##s(x, y), rint##s(x), nearbyint##s(x), round##s(x), copysign##s(y, x), \
                       __builtin_powi##s(y, at), frexp##s(x, &exponent), modf##s(x, &whole),                    \
                       __builtin_elementwise_maximum((float)x, 0.0f), __builtin_elementwise_minimum(0.0, (double)x), \
                       __builtin_elementwise_exp2(y), __builtin_canonicalize##s(x)};                            \
        for (unsigned i = 0; i < sizeof results / sizeof *results; i++) printf(" %La", (long double)results[i]); \
        printf(" %d %La\n", isfinite(x) ? exponent : 0, (long double)whole);                                    \
    }

int main(void) {
    SHOW(float, f)
    SHOW(double, )
    SHOW(long double, l)
    errno = 0;
    volatile double root = sqrt(samples[5]);
    printf("%a %d\n", root, errno);
    root = sqrt(samples[6]);
    printf("%d %d\n", isnan(root), errno == EDOM);
}
