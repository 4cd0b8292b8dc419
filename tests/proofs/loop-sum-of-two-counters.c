// What is done and what is left add up to the whole.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(unsigned n) {
    unsigned done = 0, left = n;
    while (left) {
        if (done >= n) dead();
        use(done++);
        left--;
    }
}

void twin(unsigned n) {
    unsigned done = 1, left = n;
    while (left) {
        if (done >= n) live();
        use(done++);
        left--;
    }
}
