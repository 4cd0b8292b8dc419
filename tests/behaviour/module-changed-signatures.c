// Internal functions lose arguments and results, but a load may move to the caller only if nothing can come between.
#include <stdio.h>
#define KEEP __attribute__((noinline)) static

struct pair { int a, b; };
struct large { long members[5]; };
static int never_written = 7, never_read, counter;
volatile int zero;

KEEP int loads_first(struct pair *p, int unused, int scale) { return (p->a - p->b) * scale; }
KEEP int loads_after_store(struct pair *p, int *q) { *q = 100; return p->a; }
KEEP int loads_if_asked(struct pair *p, int asked) { return asked ? p->b : -1; }
KEEP long from_copy(struct large copy, struct large *original) { original->members[3] = 0; return copy.members[3]; }
KEEP int result_ignored(int n) { counter += never_written; never_read = n; return n ? result_ignored(n - 1) : n; }
KEEP int adds(int *to) { return *to += 1; }
KEEP long sum_to(long n) { return n ? n + sum_to(n - 1) : zero; }
KEEP int walks_frames(int *outer, int n) { int own = n; return n ? walks_frames(&own, n - 1) : *outer; }

int main(void) {
    struct pair p = {zero + 9, 4};
    struct large big = {{1, 2, 3, zero + 4, 5}};
    printf("%d ", loads_first(&p, zero, 3));
    printf("%d ", loads_after_store(&p, zero ? &counter : &p.a));
    printf("%d %d ", loads_if_asked(NULL, zero), loads_if_asked(&p, !zero));
    printf("%ld ", from_copy(big, &big));
    result_ignored(zero + 3);
    int before = counter;
    adds(&counter);
    printf("%d %d %ld %d\n", before, counter, sum_to(zero + 100), walks_frames(&p.a, zero + 2));
}
