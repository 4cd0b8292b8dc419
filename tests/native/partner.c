// The other side of the calls in convention.c. This file is compiled by clang.
#include "shapes.h"

#define DEFINE(name, T, mix)                   \
    T their_##name(PARAMETERS(T)) BODY(mix)    \
    T relay_##name(T (*callee)(PARAMETERS(T)), T a, T b) { return callee(ARGUMENTS(a, b)); }
SHAPES(DEFINE)

long double their_sum(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    return sum_of(kinds, list);
}

long double relay_sum(long double (*callee)(double, const char *, ...)) {
    return callee(1.5, "dddddddddiiiiiilmo", 1., 2., 3., 4., 5., 6., 7., 8., 9., 1, 2, 3, 4, 5, 6, 7.5L, (Mixed){1, 2}, (Odd){.text[20] = 3});
}

int their_counter = 40;
