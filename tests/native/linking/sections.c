#include <stdio.h>

static const char version[] __attribute__((used, retain)) = "RETAINED";
const char unused[] = "DISCARDED";
int print_unused(void) { return puts(unused); }

const int table[4] __attribute__((section(".rodata.table"))) = {1, 2, 3, 4};
const int *volatile start = table;

// The table's section is not writable.
int main(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long low, high, address = (unsigned long)start;
    char rights[8], line[512];
    while (fgets(line, sizeof line, maps))
        if (sscanf(line, "%lx-%lx %4s", &low, &high, rights) == 3 && low <= address && address < high)
            return rights[1] == 'w';
    return 2;
}
