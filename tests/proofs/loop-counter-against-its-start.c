// A rising counter is never below its start.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(unsigned from, unsigned to) {
    for (unsigned i = from; i < to; i++) {
        if (i < from) dead();
        use(i);
    }
}

void twin(unsigned from, unsigned to) {
    for (unsigned i = from; i < to; i += 2) {
        if (i < from) live();
        use(i);
    }
}
