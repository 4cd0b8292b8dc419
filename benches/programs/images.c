#define STBI_NO_SIMD
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "text.h"
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 1024, HEIGHT = 768 };
static unsigned char picture[HEIGHT][WIDTH][3], file[8 << 20];
static int file_size;

static void append(void *context, void *bytes, int size) {
    memcpy(file + file_size, bytes, size);
    file_size += size;
}

static void read_back(void) {
    for (int channels = 1; channels <= 4; channels++) {
        int width, height, found;
        unsigned char *pixels = stbi_load_from_memory(file, file_size, &width, &height, &found, channels);
        printf("%d %x\n", file_size, checksum(pixels, width * height * channels / 16));
        stbi_image_free(pixels);
    }
    file_size = 0;
}

int main(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3; c++) picture[y][x][c] = (x * x / 900 + y * (c + 1) / 5 + (x / 64 ^ y / 48) * 20) + next_random() % 3;
    stbi_write_png_to_func(append, 0, WIDTH, HEIGHT, 3, picture, 0), read_back();
    for (int quality = 35; quality < 100; quality += 20) stbi_write_jpg_to_func(append, 0, WIDTH, HEIGHT, 3, picture, quality), read_back();
    stbi_write_tga_to_func(append, 0, WIDTH, HEIGHT, 3, picture), read_back();
    stbi_write_bmp_to_func(append, 0, WIDTH, HEIGHT, 3, picture), read_back();
}
