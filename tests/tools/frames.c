// Stopped in `stop`, a debugger must show two inlined frames, a struct that is in pieces, and values that the
// program never computes.
//
// shows: in inner (first=40, second=2, depth=1)
// shows: #2  outer (count=1)
// shows: #3  main (
// shows: both = {first = 40, second = 2}
// shows: below = -7
// shows: wide = -7
// shows: sum = 42
#include <stdio.h>

struct pair { long first, second; };

__attribute__((noinline)) void stop(long a, long b, long c) { printf("%ld %ld %ld\n", a, b, c); }

static void inner(long first, long second, long depth) {
  struct pair both = {first, second};
  int below = depth - 8;
  long wide = below;
  long sum = both.first + both.second;
  stop(both.first, both.second, depth);
  stop(both.second, both.first, depth);
}

static void outer(long count) { inner(count * 40, count + 1, count); }

int main(int count, char **words) {
  outer(count);
  return 0;
}
