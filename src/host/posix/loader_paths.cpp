#include "host/posix/loader_paths.hpp"

#include "shims/loader_tokens.hpp"
#include "support/files.hpp"

#include <elf.h>
#include <unistd.h>

namespace envrun {
namespace {

std::string real_loader() { return real_path(system_loader).string(); }

} // namespace

std::string as_the_loader_reads(std::string_view path) {
    std::string expanded;
    append_expanded(path, "\1", contains(path, "LIB") ? real_loader() : "", expanded);
    if (contains(expanded, "\1")) {
        return {};
    }
    const std::size_t parents = expanded.rfind("/..");
    std::error_code absent;
    const fs::path start = parents != std::string::npos && tail(expanded + "/", parents).starts_with("/../")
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
    if (access(file.c_str(), R_OK) != 0 || is_folder(file)) {
        return false;
    }
    Elf64_Ehdr header{};
    const std::size_t length = File::open(file).read_at(0, {reinterpret_cast<char*>(&header), sizeof header});
    const bool is_elf = length > SELFMAG && std::string_view(reinterpret_cast<const char*>(&header), SELFMAG) == ELFMAG;
    return !is_elf || (header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_X86_64);
}

} // namespace envrun
