// A counter that is tested before it falls.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(unsigned long n) {
    for (unsigned long i = n; i--;) {
        if (i >= n) dead();
        use(i);
    }
}

void twin(unsigned long n) {
    for (unsigned long i = n; --i;) {
        if (i >= n) live();
        use(i);
    }
}
