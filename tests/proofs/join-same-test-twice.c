// A value that is set under a test is used under the same test.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int x) {
    int y = -1;
    if (x > 0) y = next() & 255;
    use(2);
    if (x > 5 && y < 0) dead();
}

void twin(int x) {
    int y = -1;
    if (x > 0) y = next() & 255;
    use(2);
    if (x > -5 && y < 0) live();
}
