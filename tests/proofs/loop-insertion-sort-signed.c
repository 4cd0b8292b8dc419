// A signed index falls from the outer counter to minus one.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int *v, int n) {
    for (int i = 1; i < n; i++) {
        int x = v[i], j = i - 1;
        for (; j >= 0 && v[j] > x; j--) {
            if (j + 1 >= n) dead();
            v[j + 1] = v[j];
        }
        if ((unsigned)(j + 1) >= (unsigned)n) dead();
        v[j + 1] = x;
    }
}

void twin(int *v, int n) {
    for (int i = 1; i <= n; i++) {
        int x = v[i], j = i - 1;
        for (; j >= 0 && v[j] > x; j--) {
            if (j + 1 >= n) live();
            v[j + 1] = v[j];
        }
        if ((unsigned)(j + 1) >= (unsigned)n) live();
        v[j + 1] = x;
    }
}
