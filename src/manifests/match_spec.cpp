#include "manifests/match_spec.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyz0123456789_.-";
constexpr std::string_view signs = "<>=!~,|(";

// Closes up ">= 1.2 , <2", so that a remaining space can only stand before the build string.
std::string without_spaces_around_signs(std::string_view text) {
    std::string compact;
    for (const std::string& word : words(text)) {
        const bool continues =
            compact.empty() || contains(signs, tail(compact, compact.size() - 1)) || contains(",|)", head(word, 1));
        compact.append(continues ? "" : " ").append(word);
    }
    return compact;
}

// A space, or an = that is not part of a comparison.
std::size_t find_build_separator(std::string_view text) {
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == ' ' || (text[at] == '=' && !contains(signs, text.substr(at - 1, 1)))) {
            return at;
        }
    }
    return std::string_view::npos;
}

// CHANNEL:NAMESPACE:, if the text begins so.
std::string_view place_in(std::string_view text) {
    const std::string_view start = head(text, text.find_first_of(" \t<>=(["));
    const std::string_view place = head(start, start.rfind(':') + 1);
    return std::ranges::count(place, ':') > 1 ? place : "";
}

// A regular expression before them may have brackets of its own.
std::size_t find_brackets(std::string_view text) {
    std::size_t at = text.ends_with(']') ? text.find_first_of("^[") : std::string_view::npos;
    while (at != std::string_view::npos && text[at] == '^') {
        at = text.find_first_of("^[", text.find('$', at));
    }
    return at;
}

// As in Python, a backslash is dropped only before a quote or another backslash.
std::string take_quoted(std::string_view& rest) {
    std::string value;
    std::size_t at = 1;
    for (; at < rest.size() && rest[at] != rest.front(); ++at) {
        at += rest[at] == '\\' && at + 1 < rest.size() && contains(R"(\'")", rest.substr(at + 1, 1)) ? 1U : 0U;
        value += rest[at];
    }
    if (at == rest.size()) {
        throw Error("a quotation in its brackets has no end");
    }
    rest = tail(rest, at + 1);
    return std::string(trim(value));
}

std::string take_value(std::string_view& rest) {
    if (rest.starts_with('"') || rest.starts_with('\'')) {
        return take_quoted(rest);
    }
    const bool ends_at_space = tail(rest, rest.find_first_of(", ")).starts_with(' ') &&
                               matches_any_glob(trim(tail(rest, rest.find(' '))),
                                                "version=*:build=*:build_number=*:channel=*:subdir=*:name=*");
    return std::string(trim(take_field(rest, ends_at_space ? ' ' : ',')));
}

} // namespace

MatchSpec::MatchSpec(std::string_view text) : text_(trim(text)) {
    const std::string_view brackets = tail(text_, find_brackets(text_));
    std::string_view rest = head(text_, text_.size() - brackets.size());
    if (const std::string_view place = place_in(rest); !place.empty()) {
        set_channel(head(place, place.rfind(':', place.size() - 2)));
        rest.remove_prefix(place.size());
    }
    name_ = lower_case(package_name_in(rest));
    if (!consists_of(name_, name_characters)) {
        throw Error(name_.empty() ? "it names no package" : fmt::format("`{}` is not a package name", name_));
    }
    read_version_and_build(tail(rest, name_.size()));
    read_brackets(tail(head(brackets, brackets.size() - 1), 1));
    settle_subdir();
}

void MatchSpec::set_channel(std::string_view channel) {
    channel = head(channel, channel.find_last_not_of('/') + 1);
    if (contains(channel, "/") && is_subdir(file_name_of(channel))) {
        subdir_ = file_name_of(channel);
        channel = folder_of(channel);
    }
    channel_ = channel == "*" ? "" : channel;
    is_channel_ = text_matcher(channel_);
}

void MatchSpec::settle_subdir() {
    if (subdir_.empty()) {
        return;
    }
    const auto matches = text_matcher(subdir_);
    takes_noarch_ = matches("noarch");
    takes_platform_ = matches("linux-64") || matches("win-64");
    if (!takes_noarch_ && !takes_platform_) {
        throw Error(fmt::format("envrun locks for linux-64 and win-64, and not for `{}`", subdir_));
    }
}

void MatchSpec::set_version(std::string_view version) {
    versions_ = VersionRange(version);
    version_text_ = version;
}

void MatchSpec::set_build(std::string_view build) {
    build_ = text_matcher(build);
    build_text_ = build;
}

void MatchSpec::set_build_number(std::string_view pattern) {
    build_number_text_ = pattern;
    if (pattern.find_first_of("*^") != std::string_view::npos) {
        build_number_ = [matches = text_matcher(pattern)](std::uint64_t number) {
            return matches(std::to_string(number));
        };
    } else {
        build_number_ = [range = VersionRange(pattern)](std::uint64_t number) {
            return range.contains(Version(std::to_string(number)));
        };
    }
}

void MatchSpec::read_version_and_build(std::string_view rest) {
    const std::string compact = without_spaces_around_signs(rest);
    if (compact.empty()) {
        return;
    }
    const std::size_t separator = find_build_separator(compact);
    std::string_view version = head(compact, separator);
    if (separator != std::string_view::npos) {
        const std::string_view build = tail(compact, separator + 1);
        if (build.empty() || build.find_first_of(" <>=") != std::string_view::npos) {
            throw Error(fmt::format("`{}` is not a build string", build), "", "put a comma between comparisons");
        }
        set_build(build);
        // In name=1.8=build both signs are separators, and the version is exact.
        if (compact[separator] == '=' && version.starts_with('=') && !matches_any_glob(version, "==*:=<*:=>*")) {
            version.remove_prefix(1);
        }
    }
    // So is the first in name=>=1.8. But name=>1.8 is more likely a slip, and is refused.
    set_version(matches_any_glob(version, "===*:=(*:=<=*:=>=*:=!=*:=~=*:=^*") ? tail(version, 1) : version);
}

void MatchSpec::read_brackets(std::string_view rest) {
    while (!(rest = tail(rest, rest.find_first_not_of(", "))).empty()) {
        const std::string_view key = trim(take_field(rest, '='));
        rest = trim(rest);
        const std::string value = take_value(rest);
        if (key == "version") {
            set_version(value);
        } else if (key == "build") {
            set_build(value);
        } else if (key == "build_number") {
            set_build_number(value);
        } else if (key == "channel") {
            set_channel(value);
        } else if (key == "subdir") {
            subdir_ = value;
        } else if (key != "name") {
            throw Error(fmt::format("envrun does not support `{}` in brackets", key), "",
                        "the supported keys are version, build, build_number, channel and subdir");
        }
    }
}

bool MatchSpec::matches_channel(const std::string& channel) const {
    if (channel_.empty() || is_channel_(channel)) {
        return true;
    }
    for (std::string_view end = tail(channel, channel.find("://")); !take_field(end, '/').empty() || !end.empty();) {
        if (!end.empty() && is_channel_(std::string(end))) {
            return true;
        }
    }
    return false;
}

bool MatchSpec::matches_subdir(std::string_view subdir) const {
    return subdir == "noarch" ? takes_noarch_ : takes_platform_;
}

bool MatchSpec::matches_build(const std::string& build, std::uint64_t build_number) const {
    return (!build_ || build_(build)) && (!build_number_ || build_number_(build_number));
}

bool is_subdir(std::string_view name) {
    return matches_any_glob(
        name,
        "noarch:linux-32:linux-64:linux-aarch64:linux-armv?l:linux-ppc64:linux-ppc64le:linux-riscv64:"
        "linux-s390x:win-32:win-64:win-arm64:osx-64:osx-arm64:freebsd-64:zos-z:*-wasm32",
        true);
}

std::string_view package_name_in(std::string_view requirement) {
    requirement.remove_prefix(place_in(requirement).size());
    return head(requirement, requirement.find_first_of(" \t<>=!~(["));
}

} // namespace envrun
