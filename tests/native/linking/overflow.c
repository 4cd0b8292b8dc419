__attribute__((noinline)) void fill(volatile char *start, int length) {
    for (int i = 0; i < length; i++) start[i] = 'x';
}
void (*volatile filler)(volatile char *, int) = fill;

// One byte too many reaches the secret, and not the other slot.
__attribute__((noinline)) int line(int length) {
    char buffer[32];
    volatile long other = 7;
    filler(buffer, length);
    return buffer[0] != 'x' || other != 7;
}

int main(int argc, char **argv) { return line(argc > 1 ? 33 : 32); }
