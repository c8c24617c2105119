#pragma once

#include "shims/slices.hpp"

#include <cpuid.h>

// What ld.so puts for the tokens in a path. It tells nobody, so this follows its rules.
namespace envrun {

inline constexpr const char* system_loader = "/lib64/ld-linux-x86-64.so.2";

// "lib/x86_64-linux-gnu" or "lib64": the folder that the loader really lies in.
constexpr std::string_view value_of_lib_token(std::string_view real_loader) {
    const std::string_view folder = folder_of(real_loader);
    return tail(folder, is_within(folder, "/usr") ? 5 : 1);
}

inline std::string_view value_of_platform_token() {
    unsigned registers[4] = {};
    auto& [a, b, c, d] = registers;
    const bool is_intel = __get_cpuid(0, &a, &b, &c, &d) != 0 && b == signature_INTEL_ebx;
    return is_intel && __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_AVX2) != 0 ? "haswell" : "x86_64";
}

constexpr bool take_token(std::string_view& rest, std::string_view name) {
    const bool has_brace = rest.starts_with("${");
    const std::string_view after = tail(rest, name.size() + (has_brace ? 2 : 1));
    const char next = after.empty() ? '/' : upper_letter(after.front());
    const bool is_whole =
        has_brace ? next == '}' : next != '_' && (next < 'A' || next > 'Z') && (next < '0' || next > '9');
    const bool is_there = is_whole && tail(rest, has_brace ? 2 : 1).starts_with(name);
    rest = is_there ? tail(after, has_brace ? 1 : 0) : rest;
    return is_there;
}

template <class Text>
void append_expanded(std::string_view rest, std::string_view origin, std::string_view real_loader, Text& into) {
    while (!rest.empty()) {
        if (!rest.starts_with('$')) {
            into.append(head(rest, rest.find('$')));
            rest = tail(rest, rest.find('$'));
        } else if (take_token(rest, "ORIGIN")) {
            into.append(origin);
        } else if (take_token(rest, "LIB")) {
            into.append(value_of_lib_token(real_loader));
        } else if (take_token(rest, "PLATFORM")) {
            into.append(value_of_platform_token());
        } else {
            into.append("$");
            rest.remove_prefix(1);
        }
    }
}

} // namespace envrun
