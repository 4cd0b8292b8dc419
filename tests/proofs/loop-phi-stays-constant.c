// A variable that only changes if it has changed stays as it is.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(void) {
    int x = 1;
    while (next())
        if (x != 1) x = next();
    if (x != 1) dead();
}

void twin(void) {
    int x = 1;
    while (next())
        if (x == 1) x = next();
    if (x != 1) live();
}
