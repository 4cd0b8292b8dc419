// A falling counter is never above its start.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int from) {
    int i = from;
    do {
        if (i > from) dead();
        i -= 2;
    } while (next());
}

void twin(int from) {
    int i = from;
    do {
        if (i >= from) live();
        i -= 2;
    } while (next());
}
