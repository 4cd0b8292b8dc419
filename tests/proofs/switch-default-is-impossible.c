// The cases cover every remainder.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(unsigned x) {
    switch (x % 3) {
    case 0: use(5); break;
    case 1: next(); break;
    case 2: use(x); break;
    default: dead();
    }
}

void twin(unsigned x) {
    switch (x % 4) {
    case 0: use(5); break;
    case 1: next(); break;
    case 2: use(x); break;
    default: live();
    }
}
