#include "janet.h"

static const char *code =
    "(defn fib [n] (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))"
    "(var s (fib 30))"
    "(def t @{})"
    "(for i 0 200000 (put t (string \"k\" (% (* i 7) 5003)) i))"
    "(eachp [k v] t (+= s v))"
    "(def a (seq [i :range [0 60000]] (% (* i 7919) 10007)))"
    "(sort a)"
    "(+= s (reduce + 0 (map |(* $ 3) (filter odd? a))))"
    "(+= s (length (peg/match '(any (+ (<- :d+) 1)) (string/join (map string a) \" \"))))"
    "(print s)";

int main(void) {
    janet_init();
    return janet_dostring(janet_core_env(NULL), code, "workload", NULL);
}
