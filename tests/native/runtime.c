// What a C program asks of its surroundings: the stack, threads, non-local jumps, the linker, start and exit.
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static volatile int three = 3;

__attribute__((constructor)) static void second(void) { puts("second"); }
__attribute__((constructor(200))) static void first(void) { puts("first"); }
__attribute__((destructor(200))) static void last(void) { puts("last"); }
__attribute__((destructor)) static void nearly_last(void) { puts("nearly last"); }

int table[4] = {1, 2, 3, 4}, *inside = &table[2], tentative;
extern int other_name[4] __attribute__((alias("table")));
extern int absent(void) __attribute__((weak));
__attribute__((weak)) int replaceable(void) { return 5; }
__attribute__((section("own_section"), aligned(256))) int placed = 6;

// Each array must be freed at the end of its iteration, or together they would take 12 GB.
static long arrays(int size) {
    long sum = 0, *kept = __builtin_alloca(size * sizeof(long));
    for (int round = 0; round < 100000; round++) {
        _Alignas(64) volatile char bytes[size * 40000];
        bytes[round] = round;
        kept[round % size] = bytes[round] + (uintptr_t)bytes % 64;
        sum += kept[0];
    }
    _Alignas(128) volatile char fixed[3] = {0};
    return sum + (uintptr_t)fixed % 128;
}

static _Thread_local int own = 7, zero;
static atomic_long shared;

static void *work(void *result) {
    for (int i = 0; i < 100000; i++) own++, zero--, shared += 2;
    *(int *)result = own + zero;
    return 0;
}

static void at_exit(void) { printf("exit %d\n", own); }

static jmp_buf place;
__attribute__((noinline)) static int busy(int n) { return n * three; }

// More values live across `setjmp` than there are registers, and as many again are made before the jump.
__attribute__((noinline)) static int jumps(void) {
    int a = busy(1), b = busy(2), c = busy(3), d = busy(4), e = busy(5), f = busy(6), g = busy(7), h = busy(8);
    if (setjmp(place)) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
    int i = busy(9), j = busy(10), k = busy(11), l = busy(12), m = busy(13), n = busy(14), o = busy(15), p = busy(16);
    longjmp(place, busy(i) + busy(j) + busy(k) + busy(l) + busy(m) + busy(n) + busy(o) + busy(p));
}

static int offsets(int step) {
    static const int distances[] = {&&one - &&one, &&two - &&one};
    goto *(&&one + distances[step]);
one:
    return 10;
two:
    return 20;
}

int main(int count, char **arguments, char **environment) {
    atexit(at_exit);
    printf("%d %d %d\n", count, arguments[count] == 0, environment != 0);
    printf("%d %d %d %d\n", *inside + other_name[three] + tentative, absent == 0, replaceable(), placed + (int)((uintptr_t)&placed % 256));
    printf("%ld %d %d\n", arrays(three), jumps(), offsets(three & 1));
    pthread_t thread;
    int results[2];
    pthread_create(&thread, 0, work, &results[0]);
    work(&results[1]);
    pthread_join(thread, 0);
    printf("%d %d %ld\n", results[0], results[1], (long)shared);
    return 3;
}
