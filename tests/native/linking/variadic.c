// The program's `first` answers the library's call, so that call must put a bound on its vector arguments in al.
#include <stdarg.h>

__attribute__((noinline)) double first(int n, ...) {
    va_list list;
    va_start(list, n);
    return va_arg(list, double);
}

int zero(void);
double use(void);
#ifdef LIBRARY
double use(void) { return first(zero(), 2.5); }
#else
int zero(void) { return 0; }
int main(void) { return use() != 2.5; }
#endif
