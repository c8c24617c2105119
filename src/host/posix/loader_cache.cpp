#include "host/posix/loader_cache.hpp"

#include "support/files.hpp"

#include <cstring>
#include <unistd.h>

namespace envrun {

// The format is that of glibc's dl-cache.h. Before 2.32 a table in an older one comes first.
Strings files_in_loader_cache(bool (*is_wanted)(std::string_view name)) {
    constexpr std::size_t count_offset = 20;
    constexpr std::size_t header_size = 48;
    constexpr std::size_t entry_size = 24;
    constexpr std::uint32_t for_x86_64 = 0x0303;
    constexpr const char* path = "/etc/ld.so.cache";
    if (access(path, R_OK) != 0) {
        return {};
    }
    const MappedFile file(File::open(path));
    const std::string_view table = tail(file.bytes(), file.bytes().find("glibc-ld.so.cache1.1"));
    const auto number_at = [&](std::size_t offset) {
        std::uint32_t number = 0;
        if (offset + sizeof number <= table.size()) {
            std::memcpy(&number, &table[offset], sizeof number);
        }
        return number;
    };
    const auto text_at = [&](std::size_t offset) {
        std::string_view rest = tail(table, number_at(offset));
        return take_field(rest, '\0');
    };
    Strings files;
    const std::size_t end = std::min(header_size + entry_size * number_at(count_offset), table.size());
    for (std::size_t entry = header_size; entry < end; entry += entry_size) {
        const bool is_for_any_processor = number_at(entry + 16) == 0 && number_at(entry + 20) == 0;
        if (number_at(entry) == for_x86_64 && is_for_any_processor && is_wanted(text_at(entry + 4))) {
            files.emplace_back(text_at(entry + 8));
        }
    }
    return files;
}

} // namespace envrun
