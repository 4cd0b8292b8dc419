// flags: -finstrument-functions-after-inlining
// LLVM adds these calls in its optimiser, so this prints nothing that depends on them unless they are wrong.
// shows: __cyg_profile_func_enter-0x4
// shows: __cyg_profile_func_exit-0x4
#include <stdio.h>

volatile int depth;
void *volatile entered[4];

__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *site) {
    entered[depth++] = function;
}
__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *function, void *site) {
    if (entered[--depth] != function || !site) puts("wrong");
}

__attribute__((noinline)) long double scale(int count, double factor) { return count * factor; }

__attribute__((no_instrument_function)) int main(int count, char **words) {
    printf("%Lg\n", scale(count + 2, count * 1.5));
    return depth;
}
