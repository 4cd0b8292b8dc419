// Prints "0 1 2 thrown".
#include <coroutine>
#include <cstdio>
#include <stdexcept>

struct Counter {
  struct promise_type {
    int value;
    Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { return value = next, std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
};

Counter count() {
  for (int i = 0; i < 3; i++) co_yield i;
  throw std::runtime_error("thrown");
}

int main() try {
  for (auto handle = count().handle;;) handle.resume(), std::printf("%d ", handle.promise().value);
} catch (const std::exception &error) {
  std::puts(error.what());
}
