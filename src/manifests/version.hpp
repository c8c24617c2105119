#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace envrun {

// A version in conda's ordering (CEP 33), in which 3.10 follows 3.9 and 1.1 equals 1.1.0.
class Version {
public:
    // Throws if the text is no version.
    explicit Version(std::string_view text);

    [[nodiscard]] const std::string& text() const { return text_; }
    // As 1.2.3 starts with 1.2, and 1.20 does not.
    [[nodiscard]] bool starts_with(const Version& prefix) const;
    // The number that begins a dot-separated segment; 0 past the end.
    [[nodiscard]] std::uint64_t number(std::size_t segment) const;
    // "12.4" for 12.4.131.
    [[nodiscard]] std::string release() const;

    std::weak_ordering operator<=>(const Version& other) const;
    bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

    struct Part {
        enum class Kind { dev, word, number, post };
        Kind kind = Kind::number;
        std::uint64_t number = 0;
        std::string word;
    };
    using Segment = std::vector<Part>;

private:
    std::string text_;
    std::vector<Segment> main_; // the epoch first
    std::vector<Segment> local_;
};

} // namespace envrun
