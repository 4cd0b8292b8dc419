// A range holds on each way into a join.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int x) {
    if (next()) {
        if (x > 10) return;
        use(1);
    } else {
        if (x > 20) return;
        next();
    }
    if (x > 20) dead();
}

void twin(int x) {
    if (next()) {
        if (x > 21) return;
        use(1);
    } else {
        if (x > 20) return;
        next();
    }
    if (x > 20) live();
}
