// A signal after every instruction finds its way up the stack: through prologues, epilogues, tail calls and stubs.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unwind.h>

#define APART __attribute__((noinline))
enum { TRAP_FLAG = 0x100 };

void *top;
volatile int is_stepping = 1, steps, arrivals, limit = 3;

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *unused) {
    arrivals += (void *)_Unwind_GetIP(frame) == top;
    return _URC_NO_REASON;
}

static void step(int signal, siginfo_t *info, void *context) {
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    steps++;
    _Unwind_Backtrace(visit, 0);
}

APART __attribute__((cold)) long rare(long n) { return n + limit; }
long (*volatile indirect)(long) = rare;
APART long relay(long n) {
    if (n & 1) __attribute__((musttail)) return indirect(n);
    __attribute__((musttail)) return rare(n);
}

APART long double work(double factor) {
    volatile char pages[30000];
    long sum = pages[0] = 0;
    for (int i = 0; i < limit; i++) {
        if (__builtin_expect(i == 1, 0)) sum += rare(sum);
        sum += relay(i);
    }
    char text[40];
    return (long double)factor * sum + snprintf(text, sizeof text, "%ld", sum);
}

int main(void) {
    top = __builtin_return_address(0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO}, 0);
    raise(SIGTRAP);
    volatile long double result = work(limit);
    is_stepping = 0;
    fprintf(stderr, "%d of %d steps were unwound\n", arrivals, steps);
    return steps < 100 || arrivals != steps;
}
