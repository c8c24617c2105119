#pragma once

#include "support/files.hpp"

namespace envrun {

// Named texts in order, as the cache stores them. Any bytes may be in a value, and reading needs no parser.
class Records {
public:
    void add(std::string_view name, std::string_view value);
    // In place of any values of that name.
    void set(std::string_view name, std::string_view value);
    void add_each(std::string_view name, const Strings& values);

    // The first value of that name, or empty text.
    [[nodiscard]] std::string one(std::string_view name) const;
    [[nodiscard]] Strings all(std::string_view name) const;

    [[nodiscard]] std::string to_bytes() const;
    // Nothing if the bytes are cut short or are of another format.
    static std::optional<Records> from_bytes(std::string_view bytes);

    // A file that cannot be read counts as absent: all that is stored this way can be made again.
    static std::optional<Records> load(const Path& path);
    void store(const Path& path) const;

private:
    std::vector<std::pair<std::string, std::string>> entries_;
};

// A name for stored work that changes with any byte of its inputs. It is quick, not cryptographic.
std::string key_of(std::initializer_list<std::string_view> inputs);

} // namespace envrun
