#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <fmt/printf.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "text.h"

int main() {
    unsigned sum = 0;
    std::vector<int> list{1, 22, 333, 4444};
    std::map<std::string, double> table{{"a", 1.5}, {"bc", 2.25}};
    for (int i = 0; i < 200000; i++) {
        unsigned n = next_random();
        auto text = fmt::format("{:>10} {:#x} {} {:.3f} {:e} {:^9} {}", n, n, n / 7.0, n / 1e4, n * 1e10, "mid", list);
        if (i % 4 == 0) text += fmt::format("{}", table) + fmt::sprintf("%5d %s %g", i, "x", i / 3.0);
        sum += checksum(text.data(), text.size());
    }
    printf("%u\n", sum);
}
