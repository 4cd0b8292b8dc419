// A store may be carried to the next iteration only if the other array misses it, at every distance and in both directions.
#include <stdio.h>

__attribute__((noinline)) void upwards(unsigned *p, unsigned *q, int n) {
    for (int i = 1; i < n; i++) {
        p[i] = p[i - 1] * 3 + 1;
        q[i] = q[i - 1] * 5 + 2;
    }
}

__attribute__((noinline)) void downwards(unsigned *p, unsigned char *q, int n) {
    for (int i = n; i > 0; i--) {
        p[i - 1] = p[i] * 3 + 1;
        q[2 * i] = i;
    }
}

int main(void) {
    for (int distance = -40; distance <= 40; distance++) {
        unsigned cells[128], hash = 0;
        for (int i = 0; i < 128; i++) cells[i] = i;
        upwards(cells + 64, cells + 64 + distance, 6);
        downwards(cells + 20, (unsigned char *)(cells + 20) + distance, 6);
        for (int i = 0; i < 128; i++) hash = hash * 31 + cells[i];
        printf("%u\n", hash);
    }
    return 0;
}
