#include "shims/guard/tokens.hpp"

#include "shims/guard/pins.hpp"
#include "shims/loader_tokens.hpp"

namespace envrun::guard {
namespace {

bool take_token(std::string_view& rest, std::string_view name) {
    const bool has_braces = rest.starts_with("${") && tail(rest, 2 + name.size()).starts_with('}');
    const bool is_there = tail(rest, has_braces ? 2 : 1).starts_with(name);
    rest = tail(rest, !is_there ? 0 : name.size() + (has_braces ? 3 : 1));
    return is_there;
}

void expand(std::string_view rest, std::string_view origin, std::string_view lib, std::string_view platform,
            Text& into) {
    for (into.assign({}); !rest.empty();) {
        if (!rest.starts_with('$')) {
            into.append(head(rest, rest.find('$')));
            rest = tail(rest, rest.find('$'));
        } else if (take_token(rest, "ORIGIN")) {
            into.append(origin);
        } else if (take_token(rest, "LIB")) {
            into.append(lib);
        } else if (take_token(rest, "PLATFORM")) {
            into.append(platform);
        } else {
            into.append("$");
            rest.remove_prefix(1);
        }
    }
}

} // namespace

void expand_tokens(std::string_view path, std::string_view requester, Text& into) {
    const std::string_view origin = folder_of(requester.empty() ? own_program() : requester);
    for (const std::string_view lib : values_of_lib_token) {
        for (const std::string_view platform : values_of_platform_token) {
            expand(path, origin, lib, platform, into);
            if (!matches_any_glob(path, "*$*LIB*:*$*PLATFORM*") || exists(into.c_str())) {
                return;
            }
        }
    }
}

} // namespace envrun::guard
