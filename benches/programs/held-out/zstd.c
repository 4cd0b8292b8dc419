#include "text.h"
#include "zstd.h"

int main(void) {
    size_t size = 3 << 20;
    char *text = make_text(size), *packed = malloc(2 * size), *back = malloc(size);
    int levels[] = {1, 3, 5, 9, 16};
    for (int i = 0; i < 5; i++) {
        size_t part = i == 4 ? size / 8 : size, packed_size = ZSTD_compress(packed, 2 * size, text, part, levels[i]);
        for (int j = 0; j < 6; j++)
            if (ZSTD_decompress(back, size, packed, packed_size) != part) return 1;
        printf("%zu %u\n", packed_size, checksum(back, part));
    }
}
