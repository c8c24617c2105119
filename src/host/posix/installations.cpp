#include "host/installations.hpp"

#include "host/posix/loader_paths.hpp"
#include "shims/families.hpp"

namespace envrun {
namespace {

// The folders that an installation puts on search paths, the longer ones first.
constexpr std::string_view folders_under_a_root[] = {
    "/targets/x86_64-linux/lib/stubs",
    "/targets/x86_64-linux/lib",
    "/targets/x86_64-linux/include",
    "/extras/CUPTI/lib64",
    "/extras/CUPTI/include",
    "/nvvm/lib64",
    "/nvvm/bin",
    "/lib64/stubs",
    "/lib/stubs",
    "/include/cccl",
    "/lib64",
    "/lib",
    "/include",
    "/bin",
};

constexpr std::string_view python_library_folders =
    "*/lib/python?.?:*/lib/python?.??:*/lib/python?.*/lib-dynload:*/lib/python*.zip";

std::optional<std::string> root_of(std::string_view folder) {
    for (const std::string_view ending : folders_under_a_root) {
        if (folder.ends_with(ending)) {
            return std::string(head(folder, folder.size() - ending.size()));
        }
    }
    return std::nullopt;
}

std::string tidy(std::string_view entry) {
    std::string path =
        contains(entry, "/.") || contains(entry, "//") ? Path(entry).lexically_normal().string() : std::string(entry);
    path.resize(path.find_last_not_of('/') + 1);
    return path;
}

} // namespace

Rivals::Rivals(Provided provided, const Variables& variables) : provided_(std::move(provided)) {
    const std::string home = tidy(lookup(variables, "HOME"));
    shared_roots_ = {"", "/usr", "/usr/local", home, home + "/.local"};
}

bool Rivals::judge_root(const std::string& root) const {
    // A Python environment may hold a toolkit and a compiler too, but it stays unless Python is pinned.
    if (path_exists(root + "/pyvenv.cfg") || (path_exists(root + "/conda-meta") && path_exists(root + "/bin/python"))) {
        return provided_.python;
    }
    const std::string& compiler = provided_.compiler;
    const bool is_toolkit =
        provided_.cuda && is_plain_file(root + "/bin/nvcc") &&
        (path_exists(root + "/include") || path_exists(root + "/nvvm") || path_exists(root + "/lib64"));
    // A compiler's own installation has no pkgconfig folder; one that it shares, as in Homebrew, has.
    const bool is_compiler =
        !compiler.empty() &&
        ((path_exists(root + "/bin/gcc") && (path_exists(root + "/lib/gcc") || path_exists(root + "/libexec/gcc"))) ||
         (compiler == "clang" && path_exists(root + "/lib/clang"))) &&
        !path_exists(root + "/lib/pkgconfig");
    const bool is_python = provided_.python && matches_glob(root, "*pyenv/versions/*");
    return (is_toolkit || is_compiler || is_python) && !path_exists(root + "/bin/mpirun");
}

bool Rivals::is_rival_program_folder(const std::string& folder) const {
    return provided_.python && matches_glob(folder, "*pyenv/shims");
}

bool Rivals::is_rival_library_folder(const std::string& folder) {
    const std::optional<std::string> root = root_of(folder);
    if (matches_any_glob(folder, "/lib*/*-linux-gnu:/usr/lib*/*-linux-gnu") || (root && has(shared_roots_, *root))) {
        return false;
    }
    if (!site_packages_of(folder).empty()) {
        return provided_.python;
    }
    const bool is_stubs = file_name_of(folder) == "stubs";
    bool has_rival = is_stubs && provided_.cuda && path_exists(folder + "/libcuda.so");
    bool has_other = false;
    for (const std::string& name : list_folder(folder)) {
        const Family family = family_of(name);
        const bool is_wanted = (family == Family::driver && !is_stubs) ||
                               (family != Family::other && matches_any_glob(name, provided_.host_libraries));
        // A site's MPI and BLAS need the Fortran runtime of the compiler that built them.
        if (is_wanted || (name.starts_with("libgfortran.so") && !(root && path_exists(*root + "/conda-meta")))) {
            return false;
        }
        has_rival |= is_rival_library(name);
        has_other |= !is_rival_library(name) && !library_stem(name).empty() && !is_stubs;
    }
    return (has_rival && !has_other) || (root && is_rival_root(*root));
}

bool Rivals::owns(std::string_view variable, std::string_view entry) {
    // A preloaded library is judged by its name alone.
    const std::string path = variable == "LD_LIBRARY_PATH" ? tidy(as_the_loader_reads(entry)) : tidy(entry);
    if (variable == "LD_PRELOAD") {
        return contains(path, "/") && is_rival_library(file_name_of(path)) &&
               family_of(file_name_of(path)) != Family::profiling &&
               (provided_.python || site_packages_of(path).empty());
    }
    if (variable == "PYTHONPATH") {
        return provided_.python && (!site_packages_of(path).empty() || matches_any_glob(path, python_library_folders));
    }
    if (path.empty()) {
        return false;
    }
    if (variable == "LD_LIBRARY_PATH" || variable == "LIBRARY_PATH") {
        return is_rival_library_folder(path);
    }
    if (variable == "CMAKE_PREFIX_PATH") {
        return is_rival_root(path);
    }
    const std::optional<std::string> root = root_of(variable == "PKG_CONFIG_PATH" ? folder_of(path) : path);
    return root ? is_rival_root(*root) : is_rival_program_folder(path);
}

} // namespace envrun
