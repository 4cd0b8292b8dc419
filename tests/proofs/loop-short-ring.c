// A narrow cursor wraps at a variable size.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(unsigned short size) {
    if (!size) return;
    unsigned short i = 0;
    while (next()) {
        if (i >= size) dead();
        if (++i == size) i = 0;
    }
}

void twin(unsigned short size) {
    if (!size) return;
    unsigned short i = 0;
    while (next()) {
        if (i >= size) live();
        if (i++ == size) i = 0;
    }
}
