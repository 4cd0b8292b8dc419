// A flag that is only set if it is set stays clear.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(void) {
    _Bool failed = 0;
    while (next()) {
        if (failed) dead();
        failed = failed && next();
    }
}

void twin(void) {
    _Bool failed = 0;
    while (next()) {
        if (failed) live();
        failed = failed || next();
    }
}
