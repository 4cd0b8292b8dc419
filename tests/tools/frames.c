// Stopped in `stop`, a debugger must show two inlined frames, a struct that is in pieces, and values that the
// program never computes. Each comment `shows:` is a line of what gdb prints.
#include <stdio.h>

struct pair { long first, second; };

__attribute__((noinline)) void stop(long first, long second, int depth) { printf("%ld %ld %d\n", first, second, depth); }

static void inner(long first, long second, int depth) {
  struct pair both = {first, second}; // shows: both = {first = 40, second = 2}
  int below = depth - 8;              // shows: below = -7
  long wide = below;                  // shows: wide = -7
  long sum = both.first + both.second; // shows: sum = 42
  stop(both.first, both.second, depth); // shows: in inner (first=40, second=2, depth=1)
  stop(both.first, both.second, depth);
  stop(both.second, both.first, depth);
}

static void outer(int count) {
  inner(count * 40L, count + 1L, count); // shows: #2  outer (count=1)
}

int main(int count, char **words) {
  outer(count); // shows: #3  main (count=1
  return 0;
}
