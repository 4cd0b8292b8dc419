// Two minus one is one again.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(void) {
    int x = 1;
    do x = 2 - x;
    while (next());
    if (x != 1) dead();
}

void twin(void) {
    int x = 1;
    do x = 3 - x;
    while (next());
    if (x != 1) live();
}
