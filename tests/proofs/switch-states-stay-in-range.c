// A state machine never leaves its states.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(void) {
    int state = 0;
    while (next()) {
        switch (state) {
        case 0: state = next() ? 1 : 2; break;
        case 1: use(1); state = 2; break;
        case 2: use(2); state = 0; break;
        default: dead();
        }
    }
}

void twin(void) {
    int state = 0;
    while (next()) {
        switch (state) {
        case 0: state = next() ? 1 : 2; break;
        case 1: use(1); state = 3; break;
        case 2: use(2); state = 0; break;
        default: live();
        }
    }
}
