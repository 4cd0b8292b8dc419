#include "text.h"
#include <sstream>
#include <toml++/toml.h>

int main() {
    std::istringstream words(make_text(1 << 17));
    std::ostringstream source;
    std::string name, host, note;
    for (int i = 0; words >> name >> host >> note; i++) {
        source << "[servers." << name << '-' << i << "]  # " << note << "\nhost = \"" << host << "\\u00e9.example\"\n"
               << "ports = [" << next_random() % 65536 << ", 0x1f90, 8_443]\nenabled = " << (i % 3 ? "true" : "false")
               << "\nlimits = { load = " << i % 100 << ".25, path = '/srv/" << note << "' }\n"
               << "since = " << 1990 + i % 40 << "-05-27T07:32:00Z\n\n";
    }
    const std::string text = source.str();
    for (int round = 0; round < 6; round++) {
        toml::table config = toml::parse(text);
        int64_t total = 0;
        for (auto &&[key, node] : *config["servers"].as_table()) {
            toml::table &server = *node.as_table();
            if (server["enabled"].value_or(false)) total += server["ports"][0].value_or(0);
            server.insert_or_assign("rank", total % 97 + round);
        }
        std::ostringstream out;
        if (round % 2) out << toml::json_formatter{config};
        else out << config;
        const std::string printed = out.str();
        printf("%ld %zu %x\n", total, printed.size(), checksum(printed.data(), printed.size()));
    }
}
