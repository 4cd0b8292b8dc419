// flags: -fPIC -fstack-clash-protection -fstack-protector-all
// shows: R_X86_64_GOTTPOFF\s+loaded
// shows: R_X86_64_TPOFF32\s+fixed
// shows: R_X86_64_TLSGD\s+general
// shows: IFUNC.* chosen
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

__thread int general = 1;
__attribute__((tls_model("initial-exec"))) __thread int loaded = 2;
__attribute__((tls_model("local-exec"))) __thread int fixed[2] = {3, 4};

__attribute__((aligned(256), noinline)) void first(void) {}
__attribute__((aligned(256), noinline)) void second(void) {}
void (*volatile functions[])(void) = {first, second};

// The bounds of a section enclose its variables, in order.
static const int a __attribute__((used, section("registry"))) = 1;
static const int b __attribute__((used, section("registry"))) = 20;
extern const int __start_registry[] __attribute__((weak)), __stop_registry[] __attribute__((weak));
extern const int __start_absent[] __attribute__((weak));

static double scale(int count, double factor) { return count * factor; }
static void *choose(void) { return scale; }
double chosen(int, double) __attribute__((ifunc("choose")));
double (*volatile indirect)(int, double) = chosen;

int main(void) {
    printf("%d %d %d\n", ++general, ++loaded, ++fixed[1]);
    printf("%lu\n", ((unsigned long)functions[0] | (unsigned long)functions[1]) % 256);
    for (const int *entry = __start_registry; entry < __stop_registry; entry++) printf("%d\n", *entry);
    printf("%d %g %g\n", __start_absent == 0, chosen(3, 1.5), indirect(2, 4));

    // No other thread is there to take a signal that this one blocks.
    sigset_t set;
    int taken;
    sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_BLOCK, &set, 0);
    kill(getpid(), SIGUSR1), usleep(20000), sigwait(&set, &taken);
    return taken != SIGUSR1;
}
