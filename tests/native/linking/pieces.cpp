// Enough code for several pieces, with each thing that ties two definitions together.
#include <stdexcept>

static int order[8], steps;
static int step(int id) { return order[steps++] = id; }
[[gnu::constructor(300)]] static void second() { step(2); }
[[gnu::constructor(200)]] static void first() { step(1); }
inline int shared = step(3);
static int own = step(4);

static thread_local unsigned calls;
unsigned exported = 1;

template <int N> [[gnu::noinline]] static unsigned chain(unsigned x) {
    static unsigned total;
#pragma clang loop unroll(full)
    for (unsigned i = 0; i < 24; i++) x = (x ^ x >> (i % 7 + 1)) * (2 * N + 3) + i;
#ifdef EDITED
    if (N == 20) exported++;
#endif
    total += x, calls += exported;
    if constexpr (N == 0) throw std::range_error(total ? "end" : "zero");
    else return chain<N - 1>(x) + total;
}

[[gnu::noinline]] static int jump(int to) {
    static void *const labels[] = {&&even, &&odd};
    goto *labels[to & 1];
even:
    return 10;
odd:
    return 11;
}

extern "C" {
[[gnu::noinline]] int original() { return steps; }
int other_name() __attribute__((alias("original")));
static int (*resolve())() { return original; }
int chosen() __attribute__((ifunc("_ZL7resolvev")));
[[gnu::used]] static int called_from_assembly() asm("called_from_assembly");
static int called_from_assembly() { return 42; }
[[gnu::visibility("hidden")]] int in_assembly();
[[gnu::used, gnu::section("table")]] const int row_one = 1, row_two = 2;
extern const int __start_table[], __stop_table[];
}
asm(".text\nin_assembly: jmp called_from_assembly");

int main(int count, char **) {
    try {
        return chain<48>(count) | 1;
    } catch (const std::range_error &) {
    }
    bool is_in_order = order[0] == 1 && order[1] == 2 && order[2] == shared && order[3] == own;
    bool has_table = __stop_table - __start_table == 2 && __start_table[0] == 1 && __start_table[1] == 2;
    return !(is_in_order && has_table && calls == 49 && jump(count) == 11 && other_name() == 4 && chosen() == 4 &&
             in_assembly() == 42);
}
