// What one test showed decides the next on that path.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(int x) {
    int big = 0;
    if (x > 100) {
        use(1);
        big = 1;
    }
    use(2);
    if (big && x < 50) dead();
}

void twin(int x) {
    int big = 0;
    if (x > 100) {
        use(1);
        big = 1;
    }
    use(2);
    if (big && x < 150) live();
}
