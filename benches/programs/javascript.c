#include "duktape.c"

static const char script[] =
    "var seed = 1, out = [];\n"
    "function random(n) { seed = seed * 16807 % 2147483647; return seed % n; }\n"
    "function hash(s) { for (var h = 0, i = 0; i < s.length; i++) h = (h * 31 + s.charCodeAt(i)) | 0; return h; }\n"
    "function Node(key) { this.key = key; this.left = this.right = null; }\n"
    "Node.prototype.add = function (key) {\n"
    "  var side = key < this.key ? 'left' : 'right';\n"
    "  if (this[side]) this[side].add(key); else this[side] = new Node(key);\n"
    "};\n"
    "function depth(n) { return n ? 1 + Math.max(depth(n.left), depth(n.right)) : 0; }\n"
    "for (var round = 0; round < 22; round++) {\n"
    "  var orders = [], totals = {}, tree = new Node(50000);\n"
    "  for (var i = 0; i < 2000; i++)\n"
    "    orders.push({ id: i, user: 'user-' + random(300).toString(36), price: random(100000), tags: [i % 7, 'x' + i] });\n"
    "  JSON.parse(JSON.stringify(orders)).filter(function (o) { return o.price % 5; }).forEach(function (o) {\n"
    "    totals[o.user] = (totals[o.user] || 0) + o.price / 100;\n"
    "    tree.add(o.price);\n"
    "  });\n"
    "  var report = Object.keys(totals).map(function (k) { return k + '=' + totals[k].toFixed(2); }).join(';');\n"
    "  report = report.replace(/user-(\\w+)=(\\d+)/g, function (all, a, b) { return b + ':' + a.toUpperCase(); });\n"
    "  var sieve = new Uint8Array(20000), primes = 0;\n"
    "  for (var p = 2; p < sieve.length; p++)\n"
    "    if (!sieve[p]) { primes++; for (var m = p * p; m < sieve.length; m += p) sieve[m] = 1; }\n"
    "  out.push([depth(tree), hash(report), report.split(';').length, primes].join(' '));\n"
    "}\n"
    "out.join('\\n');\n";

int main(void) {
    duk_context *context = duk_create_heap_default();
    int failed = duk_peval_string(context, script);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
