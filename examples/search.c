// Three calls of a checked accessor: two whose checks can be proved away, and one whose check cannot.
#include <stdio.h>
#include <stdlib.h>

struct slice { const int *items; size_t length; };

static int at(struct slice s, size_t i) {
  if (i >= s.length) abort();
  return s.items[i];
}

long search(struct slice s, int key) {
  size_t low = 0, high = s.length;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    int found = at(s, middle);
    if (found == key) return middle;
    if (found < key) low = middle + 1; else high = middle;
  }
  return -1;
}

__attribute__((noinline)) int pick(struct slice s, unsigned char i) {
  return at(s, i);
}

int main(void) {
  int primes[] = {2, 3, 5, 7, 11, 13};
  struct slice all = {primes, 6};
  for (int key = 0; key < 8; key++)
    printf("%ld ", search(all, key));
  return pick(all, 0) - 2;
}
