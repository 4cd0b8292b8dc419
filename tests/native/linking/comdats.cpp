// Compiled twice. Both objects define the inline entities, and the program has one copy of each.
inline char text[] = "ONE-COPY";
inline int constructed;
inline int once = ++constructed;

struct Base {
    virtual ~Base() {}
};

__attribute__((noinline)) inline int next() {
    static int count;
    try {
        throw Base();
    } catch (Base &) {
        return ++count + (text[0] != 'O');
    }
}

int other();
#ifdef SECOND
int other() { return next(); }
#else
int main() { return next() != 1 || other() != 2 || constructed != 1; }
#endif
