#include "shims/guard/tokens.hpp"

#include "shims/guard/pins.hpp"
#include "shims/loader_tokens.hpp"

namespace envrun::guard {

void expand_tokens(std::string_view path, std::string_view requester, Text& into) {
    static Text loader;
    if (loader.view().empty() && contains(path, "LIB")) {
        File(system_loader).real_path(loader);
    }
    append_expanded(path,
                    requester.empty()          ? program_origin()
                    : contains(requester, "/") ? folder_of(requester)
                                               : ".",
                    loader.view(), into.assign({}));
}

} // namespace envrun::guard
