// Usage: runner LIBRARY MILLISECONDS. Calls the library's `main`, and dies of SIGVTALRM once that has used so
// much processor time. Unlike wall time, this does not depend on how busy the machine is.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

int main(int argc, char **argv) {
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    int (*program)(int, char **) = library ? dlsym(library, "main") : NULL;
    if (!program) {
        printf("cannot load the program: %s\n", dlerror());
        return 1;
    }
    long limit = atol(argv[2]);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {limit / 1000, limit % 1000 * 1000}}, NULL);
    return program(1, argv);
}
