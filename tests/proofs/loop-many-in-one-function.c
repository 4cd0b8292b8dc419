// Checks that return are proved in a larger function too.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int *v, int n, int key) {
    int low = 0, high = n;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (middle < 0 || middle >= n) dead();
        if (v[middle] < key) low = middle + 1;
        else high = middle;
    }
    int store = 0;
    for (int i = 0; i < n; i++)
        if (v[i] < key) {
            if (store >= n) dead();
            v[store++] = v[i];
        }
    for (int a = 0, b = n - 1; a < b; a++, b--) {
        if (b >= n || a >= n) dead();
        v[a] = v[b];
    }
    unsigned state = 0;
    while (next()) {
        if (state > 7) dead();
        state = state == 7 ? 0 : state + 1;
    }
    for (int i = 0; i + 1 < n; i += 2) {
        if (i >= n) dead();
        use(v[i] * v[i + 1] + low + store);
    }
}

void twin(int *v, int n, int key) {
    int low = 0, high = n + 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (middle < 0 || middle >= n) live();
        if (v[middle] < key) low = middle + 1;
        else high = middle;
    }
    int store = 0;
    for (int i = 0; i < n; i++)
        if (v[i] < key) {
            if (store >= n) live();
            v[store++] = v[i];
        }
    for (int a = 0, b = n - 1; a < b; a++, b--) {
        if (b >= n || a >= n) live();
        v[a] = v[b];
    }
    unsigned state = 0;
    while (next()) {
        if (state > 7) live();
        state = state == 7 ? 0 : state + 1;
    }
    for (int i = 0; i + 1 < n; i += 2) {
        if (i >= n) live();
        use(v[i] * v[i + 1] + low + store);
    }
}
