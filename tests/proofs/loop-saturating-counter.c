// A counter that saturates at both ends is checked last in the loop, after nested joins.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void);
int next(void);

void proved(void) {
    unsigned char level = 0;
    while (next()) {
        if (next()) {
            if (level < 3) level++;
        } else if (level) level--;
        if (level > 3) dead();
    }
}

void twin(void) {
    unsigned char level = 0;
    while (next()) {
        if (next()) {
            if (level < 4) level++;
        } else if (level) level--;
        if (level > 3) live();
    }
}
