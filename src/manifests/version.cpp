#include "manifests/version.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

using Part = Version::Part;
using Segment = Version::Segment;
using Segments = std::vector<Segment>;

constexpr std::string_view digits = "0123456789";

[[noreturn]] void reject(std::string_view version) { throw Error(fmt::format("`{}` is not a version", version)); }

Segment parse_segment(std::string_view rest, std::string_view version) {
    if (rest.empty()) {
        reject(version);
    }
    Segment segment;
    if (!contains(digits, head(rest, 1))) {
        segment.emplace_back();
    }
    while (!rest.empty()) {
        const bool is_number = contains(digits, head(rest, 1));
        const std::string_view run =
            head(rest, is_number ? rest.find_first_not_of(digits) : rest.find_first_of(digits));
        rest.remove_prefix(run.size());
        if (is_number) {
            segment.push_back({Part::Kind::number, parse_number(run).value_or(UINT64_MAX), {}});
        } else if (run == "dev" || run == "post") {
            segment.push_back({run == "dev" ? Part::Kind::dev : Part::Kind::post, 0, {}});
        } else {
            segment.push_back({Part::Kind::word, 0, std::string(run)});
        }
    }
    return segment;
}

void parse_segments(std::string_view rest, std::string_view version, Segments& into) {
    // A trailing underscore belongs to the last segment, as in OpenSSL's 1.1.1_ < 1.1.1a.
    for (std::size_t end = 0;
         (end = rest.find_first_of("._")) != std::string_view::npos && (end + 1 < rest.size() || rest[end] == '.');) {
        into.push_back(parse_segment(head(rest, end), version));
        rest.remove_prefix(end + 1);
    }
    into.push_back(parse_segment(rest, version));
}

// What is missing counts as zero.
template <class T> const T& at_or_zero(const std::vector<T>& list, std::size_t index) {
    static const T zero{};
    return index < list.size() ? list[index] : zero;
}

std::weak_ordering compare(const Part& left, const Part& right) {
    if (left.kind != right.kind) {
        return left.kind <=> right.kind;
    }
    return left.kind == Part::Kind::word ? left.word.compare(right.word) <=> 0 : left.number <=> right.number;
}

template <class T>
std::weak_ordering compare(const std::vector<T>& left, const std::vector<T>& right, std::size_t count = SIZE_MAX) {
    for (std::size_t i = 0; i < std::min(count, std::max(left.size(), right.size())); ++i) {
        if (const auto order = compare(at_or_zero(left, i), at_or_zero(right, i)); std::is_neq(order)) {
            return order;
        }
    }
    return std::weak_ordering::equivalent;
}

bool has_prefix(const Segments& whole, const Segments& prefix) {
    const Segment& segment = at_or_zero(whole, prefix.size() - 1);
    const Part& part = at_or_zero(segment, prefix.back().size() - 1);
    const Part& last = prefix.back().back();
    return std::is_eq(compare(whole, prefix, prefix.size() - 1)) &&
           std::is_eq(compare(segment, prefix.back(), prefix.back().size() - 1)) &&
           (last.kind == Part::Kind::word ? part.word.starts_with(last.word) : std::is_eq(compare(part, last)));
}

} // namespace

Version::Version(std::string_view text) : text_(text) {
    const std::string lower = replace_all(lower_case(text), "-", "_");
    std::string_view rest = lower;
    const std::string_view epoch = contains(rest, "!") ? take_field(rest, '!') : "0";
    const bool has_local = contains(rest, "+");
    const std::string_view main = take_field(rest, '+');
    constexpr std::string_view allowed = "0123456789abcdefghijklmnopqrstuvwxyz._";
    if (!consists_of(epoch, digits) || !consists_of(main, allowed) || (has_local && !consists_of(rest, allowed))) {
        reject(text);
    }
    main_.push_back(parse_segment(epoch, text));
    parse_segments(main, text, main_);
    if (has_local) {
        parse_segments(rest, text, local_);
    }
}

bool Version::starts_with(const Version& prefix) const {
    return prefix.local_.empty() ? has_prefix(main_, prefix.main_)
                                 : std::is_eq(compare(main_, prefix.main_)) && has_prefix(local_, prefix.local_);
}

std::uint64_t Version::number(std::size_t segment) const {
    return at_or_zero(at_or_zero(main_, segment + 1), 0).number;
}

std::string Version::release() const { return fmt::format("{}.{}", number(0), number(1)); }

std::weak_ordering Version::operator<=>(const Version& other) const {
    const auto order = compare(main_, other.main_);
    return std::is_neq(order) ? order : compare(local_, other.local_);
}

} // namespace envrun
