#include "text.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

int main(void) {
    size_t size = 2 << 20;
    uint8_t *text = (uint8_t *)make_text(size), *packed = malloc(2 * size), *back = malloc(size);
    int qualities[] = {0, 1, 4, 6, 10};
    for (int i = 0; i < 5; i++) {
        size_t part = i == 4 ? size / 20 : size, packed_size = 2 * size;
        if (!BrotliEncoderCompress(qualities[i], 20, 0, part, text, &packed_size, packed)) return 1;
        for (int j = 0; j < 3; j++) {
            size_t back_size = size;
            if (BrotliDecoderDecompress(packed_size, packed, &back_size, back) != 1) return 1;
        }
        printf("%zu %u\n", packed_size, checksum(back, part));
    }
}
