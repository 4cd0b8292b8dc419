// lacks: memcpy|memmove|memset|mfence
// shows: pause
#ifdef __x86_64__
#define REAL "+x"
#else
#define REAL "+w"
#endif
#include <stdio.h>

char from[300], to[300];
long shared;
typedef union { long double value; struct { unsigned long digits; unsigned short exponent; } bits; } Wide;
volatile Wide odd[] = {{.bits = {0x1234, 0x7fff}}, {.bits = {0x1234, 0x4000}}, {.bits = {0, 0xffff}}, {.bits = {1, 0}}};

int main(void) {
    __builtin_memset_inline(from + 1, 5, 277);
    __builtin_memcpy_inline(to + 2, from, 291);
    unsigned sum = 0;
    for (int i = 0; i < 300; i++) sum = sum * 31 + to[i];

    __atomic_store_n(&shared, 4, __ATOMIC_RELEASE);
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif

    int tied = 3, in_memory = 4;
    double real = 5;
    __asm__ volatile("/* %0 */" : "+r"(tied), "+rm"(in_memory), REAL(real) : "r"(sum + 1) : "memory");
    printf("%u %ld %d %d %g\n", sum, shared, tied, in_memory, real);

    // With an exponent and without its leading one, a long double is not a number.
    for (int i = 0; i < 4; i++) printf("%d", __builtin_isnan(odd[i].value));
}
