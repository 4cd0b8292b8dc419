// Two pointers move towards each other.
// gone: call .*@dead\(
// stays: call .*@live\(
void dead(void), live(void), use(long);
int next(void);

void proved(char *begin, char *end) {
    char *a = begin, *b = end;
    while (a < b) {
        b--;
        if (b < begin || a >= end) dead();
        *a++ = *b;
    }
}

void twin(char *begin, char *end) {
    char *a = begin, *b = end;
    while (a <= b) {
        b--;
        if (b < begin || a >= end) live();
        *a++ = *b;
    }
}
