#include "assemble/archive_package.hpp"

#include "fetch/bundles.hpp"
#include "host/header_versions.hpp"
#include "manifests/version.hpp"
#include "shims/families.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view known_folders = "bin:include:lib:lib64:nvvm:targets:extras:builds";

// The folders of a toolkit, each with conda's place for it. Samples, documents and profilers are left out.
constexpr std::pair<std::string_view, std::string_view> toolkit_places[] = {
    {"targets/x86_64-linux/include/", "targets/x86_64-linux/include/"},
    {"targets/x86_64-linux/lib/", "targets/x86_64-linux/lib/"},
    {"extras/CUPTI/include/", "targets/x86_64-linux/include/"},
    {"extras/CUPTI/lib64/", "targets/x86_64-linux/lib/"},
    {"include/", "targets/x86_64-linux/include/"},
    {"lib64/", "targets/x86_64-linux/lib/"},
    {"lib/", "targets/x86_64-linux/lib/"},
    {"bin/", "bin/"},
    {"nvvm/", "nvvm/"},
    {"compute-sanitizer/", "compute-sanitizer/"},
};

constexpr std::pair<std::string_view, std::string_view> windows_toolkit_places[] = {
    {"extras/CUPTI/include/", "Library/include/"},
    {"extras/CUPTI/lib64/", "Library/lib/x64/"},
    {"include/", "Library/include/"},
    {"lib/x64/", "Library/lib/x64/"},
    {"lib/Win32/", ""},
    {"lib/", "Library/lib/x64/"},
    {"bin/", "Library/bin/"},
    {"nvvm/", "Library/nvvm/"},
    {"compute-sanitizer/", "Library/compute-sanitizer/"},
};

// The one folder that an archive keeps everything in, with its slash.
std::string_view wrapping_folder(const Strings& files) {
    const std::string_view first = files.empty() ? "" : head(files.front(), files.front().find('/') + 1);
    const bool wraps = !first.empty() && !matches_any_glob(head(first, first.size() - 1), known_folders) &&
                       std::ranges::all_of(files, [&](const std::string& file) { return file.starts_with(first); });
    return wraps ? first : "";
}

std::string windows_toolkit_place(std::string_view path) {
    for (const auto& [from, to] : windows_toolkit_places) {
        if (path.starts_with(from) && !to.empty() && path.ends_with(".dll") && !contains(to, "nvvm") &&
            !contains(to, "sanitizer")) {
            return "Library/bin/" + std::string(file_name_of(path));
        }
        if (path.starts_with(from)) {
            return to.empty() ? "" : std::string(to).append(tail(path, from.size()));
        }
    }
    return {};
}

std::string toolkit_place(std::string_view path) {
    if (on_windows) {
        return windows_toolkit_place(path);
    } // An installer has a folder for each part.
    if (path.starts_with("builds/")) {
        take_field(path, '/');
        take_field(path, '/');
    }
    for (const auto& [from, to] : toolkit_places) {
        if (path.starts_with(from)) {
            return std::string(to).append(tail(path, from.size()));
        }
    }
    return {};
}

// People keep these files in any layout, and in none.
std::string cudnn_place(std::string_view path) {
    const std::string name(file_name_of(path));
    if (on_windows) {
        return matches_any_file_glob(name, "cudnn*.h")                  ? "Library/include/" + name
               : matches_any_file_glob(name, "cudnn*.lib")              ? "Library/lib/x64/" + name
               : matches_any_file_glob(name, "cudnn*.dll:zlibwapi.dll") ? "Library/bin/" + name
                                                                        : "";
    }
    return matches_glob(name, "cudnn*.h") ? "include/" + name : name.starts_with("libcudnn") ? "lib/" + name : "";
}

// NVIDIA's installer of cuDNN 9 lays a build for each CUDA side by side.
void check_single_build(const Package& package) {
    Strings libraries;
    for (const PackageFile& file : package.files) {
        if (library_stem(file_name_of(file.path)) == "cudnn") {
            libraries.push_back(file.path);
        }
    }
    if (on_windows && libraries.size() > 1) {
        throw Error("the bundle `cudnn` holds more than one cuDNN", "it has " + listing(libraries),
                    "pin that version with the key `cudnn`, or name a folder with just the build for your CUDA");
    }
}

// From the headers, else from the longest of the library's names.
std::string find_release(const Package& package, bool is_cudnn) {
    std::string from_name;
    for (const PackageFile& file : package.files) {
        const std::string_view name = file_name_of(file.path);
        if (matches_any_glob(name, is_cudnn ? "cudnn.h:cudnn_version.h" : "cuda_runtime_api.h") &&
            path_exists(package.folder / file.path)) {
            const std::string header = read_file(package.folder / file.path);
            if (const std::string version = is_cudnn ? cudnn_version_in(header) : cuda_release_in(header);
                !version.empty()) {
                return Version(version).release();
            }
        }
        if (library_stem(name) == (is_cudnn ? "cudnn" : "cudart") &&
            version_in_library_name(name).size() > from_name.size()) {
            from_name = version_in_library_name(name);
        }
    }
    return from_name;
}

// A toolkit's folders move, so only a link to a neighbour stays a link. Returns false for one that is dropped.
bool settle_link(const Package& package, PackageFile& file) {
    const Path path = package.folder / file.path;
    const std::string target = link_target_of(path);
    if (target.empty()) {
        return true;
    }
    if (package.kind == Package::Kind::other || !contains(target, "/")) {
        file.kind = PackageFile::Kind::link;
        return true;
    }
    file.must_be_copied = true;
    return is_plain_file(real_path(path).string());
}

void read_release(Package& package, bool is_cudnn) {
    package.locked.version = find_release(package, is_cudnn);
    if (package.locked.version.empty()) {
        throw Error(fmt::format("the bundle `{}` does not hold {}", package.name(), is_cudnn ? "cuDNN" : "CUDA"),
                    fmt::format("it has neither {} nor {}", is_cudnn ? "cudnn.h" : "include/cuda_runtime_api.h",
                                fmt::format(fmt::runtime(on_windows ? "{}64_N.dll" : "lib{}.so.N"),
                                            is_cudnn ? "cudnn" : "cudart")),
                    "name the folder or archive that has them");
    }
}

void check_platform(const Package& package, const Strings& files) {
    const auto is_foreign = [](const std::string& path) {
        return matches_any_glob(file_name_of(path),
                                on_windows ? "libcudnn.so*:libcudart.so*" : "cudnn64_*.dll:cudart64_*.dll");
    };
    const auto is_library = [](const std::string& path) { return family_of(file_name_of(path)) != Family::other; };
    if (package.kind != Package::Kind::other && std::ranges::any_of(files, is_foreign) &&
        std::ranges::none_of(files, is_library)) {
        throw Error(fmt::format("the bundle `{}` is not for {}", package.name(), this_platform),
                    "its libraries are another platform's",
                    "give each platform its own, as in `bundles: {linux-64: [...], win-64: [...]}`");
    }
}

} // namespace

Package read_archive_package(const LockedBundle& locked, const Cache& cache) {
    Package package;
    const bool is_cudnn = locked.name == "cudnn";
    const bool is_toolkit = !is_cudnn && (locked.name == "cuda" || locked.source == "nvidia");
    package.kind = is_cudnn ? Package::Kind::cudnn : is_toolkit ? Package::Kind::toolkit : Package::Kind::other;
    package.locked = locked;
    package.folder = bundle_folder(cache, locked.sha256);
    Strings files = bundle_files(package.folder);
    // What macOS adds beside the folder that it packs.
    std::erase_if(files, [](const std::string& file) { return matches_any_glob(file, "._*:__MACOSX/*"); });
    const std::size_t wrapping = wrapping_folder(files).size();
    for (const std::string& path : files) {
        const std::string_view inner = tail(path, wrapping);
        PackageFile file{path, is_cudnn     ? cudnn_place(inner)
                               : is_toolkit ? toolkit_place(inner)
                                            : fmt::format("opt/{}/{}", locked.name, inner)};
        if (!file.destination.empty() && settle_link(package, file)) {
            package.files.push_back(std::move(file));
        }
    }
    if (is_cudnn) {
        check_single_build(package);
    }
    if (locked.source != "nvidia" && package.kind != Package::Kind::other) {
        read_release(package, is_cudnn);
    }
    check_platform(package, files);
    return package;
}

} // namespace envrun
