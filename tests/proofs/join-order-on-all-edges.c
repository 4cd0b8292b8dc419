// An order holds on each way into a join.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int x, int y) {
    if (next()) {
        if (x >= y) return;
        use(1);
    } else {
        if (x > y) return;
        next();
    }
    if (x > y) dead();
}

void twin(int x, int y) {
    if (next()) {
        if (x <= y) return;
        use(1);
    } else {
        if (x > y) return;
        next();
    }
    if (x > y) live();
}
