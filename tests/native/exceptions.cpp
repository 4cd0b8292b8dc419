// flags: -std=c++14
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <malloc.h>
#include <stdexcept>
#include <vector>

#define APART __attribute__((noinline))

struct Guard {
    int name;
    ~Guard() { printf("drop %d\n", name); }
};
struct Base {
    virtual ~Base() {}
};
struct Derived : Base {};
struct Large { long words[40]; };

volatile int always = 1;

APART long double fail(int kind, Large = {}) {
    switch (kind) {
    case 0: throw 7;
    case 1: throw 2.5;
    case 2: throw Derived();
    case 3: return std::vector<int>(2).at(9);
    case 4: throw "text";
    }
    return kind;
}

APART void catch_some(int kind) {
    Guard outer{kind};
    long double progress = 1;
    try {
        Guard inner{10 + kind};
        progress += fail(9);
        progress += fail(kind);
    } catch (int number) {
        printf("int %d after %Lg\n", number, progress);
    } catch (Base &) {
        puts("base");
        throw;
    } catch (std::out_of_range &) {
        puts("from the library");
    }
}

APART void filtered(int kind) throw(int, double) { fail(kind); }

// An array of unknown size is freed whether the frame has no landing pad, one that does not match, or a cleanup.
APART void plain(int size) {
    volatile char room[size];
    room[0] = fail(0);
}
APART void unmatched(int size) {
    volatile char room[size];
    try { room[0] = 1, plain(size); } catch (double) { abort(); }
}
APART void cleaning(int size) {
    volatile char *room = (char *)__builtin_alloca(size);
    std::vector<int> owned(always);
    room[0] = 1, unmatched(size);
}

int main() {
    for (int kind = 0; kind < 6; kind++) {
        try { catch_some(kind); } catch (Derived &) { puts("rethrown"); } catch (...) { puts("other"); }
    }
    try { filtered(1); } catch (double) { puts("let through"); }
    std::set_unexpected([] { throw 3; });
    try { filtered(4); } catch (int number) { printf("replaced by %d\n", number); }

    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < 200; round++) {
        try { cleaning(always * 10000); } catch (int) {}
    }
    printf("leaked: %d\n", mallinfo2().uordblks > before + 100000);
}
