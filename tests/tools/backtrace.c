// Stopped in `stop`, a debugger must show each frame on its line, whether or not the call was inlined.
#include <stdio.h>

__attribute__((noinline)) void stop(void) {
  puts("stopped"); // frame: #0 stop
}

static void inner(int count) {
  printf("%d\n", count);
  stop(); // frame: #1 inner
  printf("%d\n", count + 1);
}

static void outer(int count) {
  if (count > 0)
    inner(count * 2); // frame: #2 outer
  puts("done");
}

int main(int count, char **words) {
  outer(count); // frame: #3 main
  return 0;
}
