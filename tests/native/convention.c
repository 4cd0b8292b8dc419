// Calls in both directions between midge's code and clang's, with each kind of argument and result.
#include "shapes.h"
#include <stdio.h>

#define DECLARE(name, T, mix)                                \
    T their_##name(PARAMETERS(T));                           \
    T relay_##name(T (*callee)(PARAMETERS(T)), T a, T b);    \
    static T our_##name(PARAMETERS(T)) BODY(mix)
SHAPES(DECLARE)

long double their_sum(const char *kinds, ...);
long double relay_sum(long double (*callee)(double, const char *, ...));
extern int their_counter;

static long double our_sum(double first, const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    return first + sum_of(kinds, list) + sum_of("d", again);
}

#define SHOW(name, T, a, b, number)                                                       \
    for (int way = 0; way < 2; way++) {                                                   \
        T x = a, y = b, r = way ? their_##name(ARGUMENTS(x, y)) : relay_##name(our_##name, x, y); \
        printf(#name " %.20Lg\n", (long double)(number));                                 \
    }

int main(void) {
    SHOW(narrow, signed char, -100, 20, r)
    SHOW(truth, _Bool, 1, 0, r)
    SHOW(wide, __int128, -((__int128)1 << 70), 12345, r)
    SHOW(single, float, 1, 3, r)
    SHOW(extended, long double, 1, 3, r)
    SHOW(quadruple, __float128, 1, 7, r)
    SHOW(half, _Float16, 1, 3, r)
    SHOW(complex, _Complex long double, 1 + 2.0iL, 3 - 4.0iL, __real__ r * 100 + __imag__ r)
    SHOW(lanes, Lanes, ((Lanes){1, 2, 3, 40}), ((Lanes){4, 3, 2, 1}), r[0] + 10 * r[3])
    SHOW(bytes, Bytes, ((Bytes){1, 2, 3}), ((Bytes){4, 5, 6}), 100 * r.a + 10 * r.b + r.c)
    SHOW(floats, Floats, ((Floats){1, 2, 3}), ((Floats){4, 5, 6}), 100 * r.x + 10 * r.y + r.z)
    SHOW(mixed, Mixed, ((Mixed){9, 2}), ((Mixed){4, 0.5}), r.n + r.d)
    SHOW(odd, Odd, ((Odd){.text[20] = 3}), ((Odd){.text[20] = 4}), r.text[20] + 10 * x.text[20])
    SHOW(large, Large, ((Large){.text[500] = 1, .text[1002] = 3}), ((Large){.text[1001] = 4}), r.text[1002] + 10 * r.text[500])
    SHOW(aligned, Aligned, ((Aligned){2.5, 1}), ((Aligned){0.25, 30}), r.l + r.n)

    long double (*volatile indirect)(const char *, ...) = their_sum;
    printf("%Lg\n", their_sum("idlmo", 1, 2.5, 3.5L, (Mixed){1, 2}, (Odd){.text[20] = 3}));
    printf("%Lg %Lg %d\n", indirect("dl", 0.5, 4.0L), relay_sum(our_sum), ++their_counter);
}
