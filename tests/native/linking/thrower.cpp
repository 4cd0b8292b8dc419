extern "C" {
extern int cleaned;
void with_cleanup();
long with_registers(long (*)());
long through_stub(long);
void fail(long value) { throw value; }
}

volatile long source = 5;
static long get() { return source; }

int main() {
    long a = get() + 1, b = get() + 2, c = get() + 3, d = get() + 4, caught = 0;
    try { with_cleanup(); } catch (long) { caught++; }
    try { with_registers(get); } catch (long) { caught++; }
    try { through_stub(100); } catch (long) { caught++; }
    return caught != 3 || cleaned != 3 || a * b * c * d != 6 * 7 * 8 * 9;
}
