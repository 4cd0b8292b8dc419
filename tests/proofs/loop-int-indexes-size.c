// A signed counter that is compared as a size.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(const char *v, unsigned long n) {
    int kept = 0;
    for (int i = 0; i < n; i++)
        if (v[i]) {
            if (kept >= n) dead();
            use(kept++);
        }
}

void twin(const char *v, unsigned long n) {
    int kept = 1;
    for (int i = 0; i < n; i++)
        if (v[i]) {
            if (kept >= n) live();
            use(kept++);
        }
}
