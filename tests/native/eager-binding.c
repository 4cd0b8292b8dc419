// flags: -fno-plt
// shows: GOTPCRELX\s+puts
// shows: GOTPCRELX\s+memset
// lacks: PLT32\s+(puts|memset)
#include <stdio.h>
#include <string.h>

char line[100];
volatile int length = 40;

__attribute__((noinline)) int show(const char *text) { __attribute__((musttail)) return puts(text); }

int main(void) {
    memset(line, '-', length);
    show(line);
}
