// C frames that the exceptions of thrower.cpp pass through.
void fail(long);
int cleaned;

static void clean(int *step) { cleaned += *step; }

void with_cleanup(void) {
    int step __attribute__((cleanup(clean))) = 3;
    fail(1);
}

// The values that live across the calls are in the registers that the catcher gets back.
long with_registers(long (*get)(void)) {
    long a = get(), b = get(), c = get(), d = get(), e = get();
    fail(a);
    return a * b + c * d + e;
}

// The cold call in the loop goes through a stub.
long through_stub(long limit) {
    long sum = 0;
    for (long i = 0; i < limit; i++) {
        if (__builtin_expect(sum > 1000, 0)) fail(sum);
        sum += i * sum + 1;
    }
    return sum;
}
