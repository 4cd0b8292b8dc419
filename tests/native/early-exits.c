// A first test that may return at once is made before the frame is set up, and what it loaded is not loaded again.
#include <stdio.h>

struct node {
    struct node *left, *right;
    long value;
};

__attribute__((noinline)) long weigh(long value) { return printf("%ld\n", value); }

__attribute__((noinline)) long sum(struct node *node) {
    if (!node) return 0;
    long left = sum(node->left), right = sum(node->right);
    return weigh(left) + right * node->value;
}

__attribute__((noinline)) long cached(volatile long *cache, long key) {
    long known = *cache;
    if (known > 0) return known;
    long fresh = weigh(key);
    *cache = fresh + known + key;
    return fresh;
}

__attribute__((noinline)) const char *skip(const char *text, unsigned char mark, int count) {
    if (mark == 0) return text;
    weigh(count);
    return text + count + mark;
}

int main(void) {
    struct node leaves[2] = {{0, 0, 3}, {0, 0, 4}}, root = {&leaves[0], &leaves[1], 5};
    volatile long cache = -1;
    long total = sum(&root), first = cached(&cache, 100), second = cached(&cache, 7);
    const char *same = skip("abcdef", 0, 1), *later = skip("abcdef", 1, 2);
    printf("%ld %ld %ld %s %s\n", total, first, second, same, later);
}
