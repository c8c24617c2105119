#include "host/posix/loader_paths.hpp"

#include "shims/loader_tokens.hpp"
#include "support/files.hpp"

#include <unistd.h>

namespace envrun {
namespace {

std::string real_loader() { return real_path(system_loader).string(); }

} // namespace

std::string as_the_loader_reads(std::string_view path) {
    std::string expanded;
    append_expanded(path, "$ORIGIN", contains(path, "LIB") ? real_loader() : "", expanded);
    const std::size_t parents = expanded.rfind("/..");
    std::error_code absent;
    const fs::path start =
        parents != std::string::npos && expanded.starts_with('/') && tail(expanded + "/", parents).starts_with("/../")
            ? fs::canonical(head(expanded, parents + 3), absent)
            : fs::path();
    return start.empty() ? expanded : start.string().append(tail(expanded, parents + 3));
}

Strings default_library_folders() {
    const std::string lib(value_of_lib_token(real_loader()));
    Strings folders{"/" + lib, "/usr/" + lib};
    if (contains(lib, "/")) {
        folders.insert(folders.end(), {"/lib", "/usr/lib"});
    }
    return folders;
}

bool is_loadable(const std::string& file) {
    std::string start(5, '\0');
    return access(file.c_str(), R_OK) == 0 && !is_folder(file) &&
           head(start, File::open(file).read_at(0, start)) != "\177ELF\1";
}

} // namespace envrun
