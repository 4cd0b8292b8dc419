// Each comment `runs:` is the count that an lcov file must give for its line.
#include <stdlib.h>

__attribute__((const)) static int square(int x) {
  return x * x; // runs: 11
}

__attribute__((destructor)) static void last(void) {
  square(1); // runs: 1
}

int main(int count, char **words) {
  int total = 0;                // runs: 1
  for (int i = 0; i < 10; i++)  // runs: 11
    if (square(i) % 2)          // runs: 10
      total += i;               // runs: 5
  if (count > 100)              // runs: 1
    abort();                    // runs: 0
  exit(total != 25);            // runs: 1
}
