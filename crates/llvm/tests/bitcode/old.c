// `llvm-15.bc` and `llvm-19.bc` are this file from those versions of clang, and each `.out` is what midge reads in one:
//   clang-15 -O1 -g -fdebug-compilation-dir=. -Xclang -disable-llvm-passes -Xclang -no-opaque-pointers -c -emit-llvm old.c
// For LLVM 19, which has no typed pointers, that option is left out.
struct list { struct list *next; int (*weigh)(struct list *); };
extern int limit[];
__attribute__((pure)) int measure(const char *);

int total(struct list *list) {
    int sum = measure("a") + ((long)limit & 7);
    for (; list; list = list->next) sum += list->weigh(list);
    return sum;
}
