#include <stdio.h>

#include "wren.h"

static const char *code =
    "class Tree {\n"
    "  construct new(d) {\n"
    "    _v = d\n"
    "    if (d > 0) {\n"
    "      _l = Tree.new(d - 1)\n"
    "      _r = Tree.new(d - 1)\n"
    "    }\n"
    "  }\n"
    "  sum { _l == null ? _v : _v + _l.sum + _r.sum }\n"
    "  static fib(n) { n < 2 ? n : fib(n - 1) + fib(n - 2) }\n"
    "}\n"
    "var s = Tree.fib(29)\n"
    "for (i in 1..12) s = s + Tree.new(14).sum\n"
    "var m = {}\n"
    "for (i in 1..100000) m[\"k%(i * 7 % 5003)\"] = i\n"
    "for (k in m.keys) s = s + m[k]\n"
    "var l = (1..400000).map {|x| x * x % 1001 }.where {|x| x > 10 }.toList\n"
    "System.print(s + l.reduce {|a, b| a + b })\n";

static void print(WrenVM *vm, const char *text) { fputs(text, stdout); }

int main(void) {
    WrenConfiguration configuration;
    wrenInitConfiguration(&configuration);
    configuration.writeFn = print;
    return wrenInterpret(wrenNewVM(&configuration), "main", code);
}
