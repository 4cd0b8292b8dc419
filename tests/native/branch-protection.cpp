// only: x86_64
// flags: -fcf-protection
// shows: <main>:\n.*endbr64
// shows: x86 feature: IBT, SHSTK
// shows: _setjmp.*\n.*endbr64
// lacks: jmpq\s+\*%r
#include <csetjmp>
#include <cstdio>

jmp_buf back;
volatile int start = 0;

__attribute__((noinline)) void act(int kind) {
    switch (kind) {
    case 0: puts("zero"); break;
    case 1: throw 1;
    case 2: longjmp(back, 1);
    case 3: printf("%f\n", -(start + 0.5)); break;
    case 4: putchar('\n'); break;
    }
}

int main() {
    for (volatile int kind = start; kind < 6; kind = kind + 1) {
        if (setjmp(back)) {
            puts("jumped");
            continue;
        }
        try { act(kind); } catch (int) { puts("caught"); }
    }
    static void *const labels[] = {&&first, &&second};
    goto *labels[start + 1];
first:
    puts("first");
second:
    puts("second");
}
