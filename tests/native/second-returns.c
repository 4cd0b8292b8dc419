// A local that is not changed between setjmp and longjmp keeps its value, though what it was copied from changes.
#include <setjmp.h>
#include <stdio.h>

jmp_buf back[2];
volatile int mark = 2;

__attribute__((noinline)) void step(int i, int which) {
    if (i == 5) longjmp(back[which], 1);
}

__attribute__((noinline)) double checkpoint(int limit, int which) {
    double half = 0;
    for (int i = 0; i < limit; i++, half += 0.5) {
        if (i == mark) {
            int saved = i;
            if (setjmp(back[0])) return saved;
        }
        if (i == mark + 1) {
            double saved = half;
            if (setjmp(back[1])) return saved;
        }
        step(i, which);
    }
    return -1;
}

int main(void) { printf("%g %g\n", checkpoint(10, 0), checkpoint(10, 1)); }
