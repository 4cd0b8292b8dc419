/* Ten everyday loops. None is inlined, and none knows its sizes or where its arrays are. */
#include "text.h"
#include <time.h>

#define KERNEL __attribute__((noinline))

KERNEL void jacobi(int width, int height, float *out, const float *in) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++)
            out[y * width + x] = 0.25f * (in[y * width + x - 1] + in[y * width + x + 1] + in[(y - 1) * width + x] +
                                          in[(y + 1) * width + x]);
}

KERNEL void fir(int n, int16_t *out, const int16_t *in, const int16_t *taps, int tap_count) {
    for (int i = 0; i + tap_count <= n; i++) {
        int sum = 0;
        for (int k = 0; k < tap_count; k++) sum += in[i + k] * taps[k];
        out[i] = sum >> 15;
    }
}

KERNEL void grey(size_t pixels, uint8_t *out, const uint8_t *rgb) {
    for (size_t i = 0; i < pixels; i++) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

KERNEL void blend(int n, uint8_t *out, const uint8_t *front, const uint8_t *back, const uint8_t *alpha) {
    for (int i = 0; i < n; i++) out[i] = (front[i] * alpha[i] + back[i] * (255 - alpha[i])) / 255;
}

KERNEL uint16_t internet_checksum(const uint16_t *words, size_t bytes) {
    uint32_t sum = 0;
    for (; bytes > 1; bytes -= 2) sum += *words++;
    if (bytes) sum += *(const uint8_t *)words;
    while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
    return ~sum;
}

KERNEL void axpy(int n, double a, const double *x, double *y) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

KERNEL int differences(int n, const uint8_t *a, const uint8_t *b) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += abs(a[i] - b[i]);
    return sum;
}

KERNEL void prefix_sum(int n, unsigned *out, const unsigned *in) {
    out[0] = in[0];
    for (int i = 1; i < n; i++) out[i] = out[i - 1] + in[i];
}

KERNEL void matrix_vector(int rows, int columns, int *out, const int *matrix, const int *vector) {
    for (int row = 0; row < rows; row++) {
        out[row] = 0;
        for (int column = 0; column < columns; column++) out[row] += matrix[row * columns + column] * vector[column];
    }
}

KERNEL void mix(int n, int16_t *track, const int16_t *other) {
    for (int i = 0; i < n; i++) {
        int sample = track[i] + other[i];
        if (sample > INT16_MAX) sample = INT16_MAX;
        if (sample < INT16_MIN) sample = INT16_MIN;
        track[i] = sample;
    }
}

enum { SIDE = 100, N = SIDE * SIDE };
static float floats[2][N];
static double doubles[2][N];
static int ints[3][N];
static int16_t shorts[3][N];
static uint8_t bytes[4][3 * N];
volatile int side = SIDE, taps = 32;

static long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

#define MEASURE(name, call, result)                                                                                    \
    do {                                                                                                               \
        long best = 1L << 62;                                                                                          \
        for (int round = 0; round < 200; round++) {                                                                    \
            long start = nanoseconds();                                                                                \
            for (int repeat = 0; repeat < 8; repeat++) call;                                                           \
            long taken = nanoseconds() - start;                                                                        \
            if (taken < best) best = taken;                                                                            \
        }                                                                                                              \
        printf("%s %x %ld\n", name, checksum(&result, sizeof result), best / 8);                                       \
    } while (0)

int main(void) {
    for (int i = 0; i < N; i++) {
        floats[1][i] = next_random() % 1000, doubles[1][i] = next_random() % 1000;
        ints[1][i] = next_random() % 1000, ints[2][i] = next_random() % 1000;
        shorts[1][i] = next_random(), shorts[2][i] = next_random() % 1000;
    }
    for (int i = 0; i < 3 * N; i++) bytes[1][i] = next_random(), bytes[2][i] = next_random(), bytes[3][i] = next_random();
    unsigned total = 0;
    MEASURE("jacobi", jacobi(side, side, floats[0], floats[1]), floats[0]);
    MEASURE("fir", fir(side * 20, shorts[0], shorts[1], shorts[2], taps), shorts[0]);
    MEASURE("grey", grey(side * side, bytes[0], bytes[1]), bytes[0]);
    MEASURE("blend", blend(side * side, bytes[0], bytes[1], bytes[2], bytes[3]), bytes[0]);
    MEASURE("internet-checksum", total += internet_checksum((uint16_t *)shorts[1], 2 * side * side - 1), total);
    MEASURE("axpy", axpy(side * 20, side / 8.0, doubles[1], doubles[0]), doubles[0]);
    MEASURE("differences", total += differences(side * side, bytes[1], bytes[2]), total);
    MEASURE("prefix-sum", prefix_sum(side * side, (unsigned *)ints[0], (unsigned *)ints[1]), ints[0]);
    MEASURE("matrix-vector", matrix_vector(side, side, ints[0], ints[1], ints[2]), ints[0]);
    MEASURE("mix", mix(side * side, shorts[0], shorts[1]), shorts[0]);
}
