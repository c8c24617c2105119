#include "support/records.hpp"

#include "support/error.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace envrun {
namespace {

constexpr std::string_view first_line = "envrun records 1";
constexpr std::string_view last_line = "end";

} // namespace

void Records::add(std::string_view name, std::string_view value) { entries_.emplace_back(name, value); }

void Records::set(std::string_view name, std::string_view value) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.first == name; });
    add(name, value);
}

void Records::add_each(std::string_view name, const Strings& values) {
    for (const std::string& value : values) {
        add(name, value);
    }
}

std::string Records::one(std::string_view name) const {
    const auto found = std::ranges::find(entries_, name, &decltype(entries_)::value_type::first);
    return found != entries_.end() ? found->second : "";
}

Strings Records::all(std::string_view name) const {
    Strings values;
    for (const auto& [entry_name, value] : entries_) {
        if (entry_name == name) {
            values.push_back(value);
        }
    }
    return values;
}

std::string Records::to_bytes() const {
    std::string bytes = fmt::format("{}\n", first_line);
    for (const auto& [name, value] : entries_) {
        bytes += fmt::format("{} {} {}\n", name, value.size(), value);
    }
    return bytes.append(last_line);
}

std::optional<Records> Records::from_bytes(std::string_view bytes) {
    if (take_field(bytes, '\n') != first_line) {
        return std::nullopt;
    }
    Records records;
    while (bytes != last_line) {
        const std::string_view name = take_field(bytes, ' ');
        const std::optional<std::uint64_t> size = parse_number(take_field(bytes, ' '));
        if (!size || *size >= bytes.size()) {
            return std::nullopt;
        }
        records.add(name, head(bytes, *size));
        bytes.remove_prefix(*size + 1);
    }
    return records;
}

std::optional<Records> Records::load(const Path& path) {
    try {
        const std::optional<std::string> bytes = read_file_if_present(path);
        return bytes ? from_bytes(*bytes) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void Records::store(const Path& path) const {
    make_folders(path.parent_path());
    replace_file(path, to_bytes());
}

std::string key_of(std::initializer_list<std::string_view> inputs) {
    std::vector<XXH128_hash_t> hashes;
    for (const std::string_view input : inputs) {
        hashes.push_back(XXH3_128bits(input.data(), input.size()));
    }
    const XXH128_hash_t hash = XXH3_128bits(hashes.data(), hashes.size() * sizeof(XXH128_hash_t));
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace envrun
