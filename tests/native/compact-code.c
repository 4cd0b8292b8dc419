// Jumps are short, saved registers are pushed, tables are not among the instructions, and a variadic call needs no stub.
// flags: -fno-plt
// shows: 7[0-9a-f] [0-9a-f]{2} +\tj[a-z]+\t
// shows: pushq\s+%rbx
// shows: callq\s+\*\(%rip\).*\n.*GOTPCRELX\s+printf
// shows: \.rela\.rodata
// lacks: midge\.variadic|<unknown>|cmovb
#include <stdio.h>

// The compiler cannot know what these hold.
volatile double scale = 1.5;
volatile int rounds = 9;

__attribute__((noinline)) static int step(int kind, int value) {
  switch (kind) {
  case 0: return value + 3;
  case 1: return value * 5;
  case 2: return printf("two %d\n", value);
  case 3: return value ^ 0x55;
  case 5: return value / 7;
  case 6: return printf("six %f\n", value * scale + 0.25);
  default: return -value;
  }
}

__attribute__((noinline)) static int interpret(const unsigned char *code) {
  static void *const handlers[] = {&&stop, &&add, &&twice, &&call};
  int total = 1;
  goto *handlers[*code++];
add:
  total += *code++;
  goto *handlers[*code++];
twice:
  total *= 2;
  goto *handlers[*code++];
call:
  total = step(*code++, total);
  goto *handlers[*code++];
stop:
  return total;
}

int main(void) {
  for (int kind = -1; kind < rounds; kind++) {
    const unsigned char code[] = {1, 200, 2, 3, kind, 1, 7, 0};
    printf("%d %d\n", step(kind, 100), interpret(code));
  }
}
