// Folded and substituted library calls print the same, and lookups agree with their switches at and beyond both ends.
#include <stdio.h>
#include <string.h>
#define KEEP __attribute__((noinline))

KEEP const char *name(int k) {
    switch (k) { case -1: return "a"; case 0: return "bb"; case 1: return ""; case 3: return "c%d"; }
    return "?";
}
KEEP int weight(unsigned char k) {
    switch (k) { case 254: return 3; case 255: return 9; case 0: return 1; case 2: return 2; }
    return 0;
}
KEEP int is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
KEEP unsigned big_endian(const unsigned char *p) { return (unsigned)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
KEEP int starts(const char *a, const char *b, size_t n) { return !memcmp(a, b, 2) + 2 * !memcmp(a, b, n); }

int main(void) {
    for (volatile int k = -3; k < 6; k++) {
        printf("%s\n", name(k));
        printf("%c", '0' + weight(k));
        fprintf(stdout, "%s", name(k));
    }
    int letters = 0;
    for (volatile int c = -128; c < 128; c++) letters += is_letter(c);
    printf("\n");
    printf("100%%\n");
    printf("plain\n");
    fprintf(stdout, "no newline");
    char buffer[8];
    strcpy(buffer, "ab\0cd");
    printf(" %d %x %d", letters, big_endian((const unsigned char *)"\x81\x02\x03\x84"), starts(buffer, "abc", 3));
    printf(" %zu %d %d\n", strlen(buffer), strcmp("\xff", "a") > 0, strncmp(buffer, "", 1) > 0);
}
