#include "host/search_order.hpp"

#include "host/folders.hpp"
#include "host/posix/loader_cache.hpp"
#include "shims/families.hpp"

namespace envrun {

std::vector<Place> gpu_libraries_in_search_order(const Variables& variables) {
    std::vector<Place> found;
    const auto add = [&](const Strings& files, const char* way) {
        for (const std::string& file : files) {
            if (contains(file, "/") && family_of(file_name_of(file)) != Family::other && path_exists(file)) {
                found.push_back({absolute_path(file), way});
            }
        }
    };
    add(words(lookup(variables, "LD_PRELOAD"), ": "), "LD_PRELOAD");
    add(words(read_file_if_present("/etc/ld.so.preload").value_or(""), ": \t\n"), "ld.so.preload");
    for (const std::string& folder : library_path_folders(variables)) {
        add_gpu_libraries(absolute_path(folder).lexically_normal(), "LD_LIBRARY_PATH", found);
    }
    add(files_in_loader_cache([](std::string_view name) { return family_of(name) != Family::other; }), "ld.so.cache");
    for (const char* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
        add_gpu_libraries(folder, "the system's folders", found);
    }
    return found;
}

std::vector<Path> usual_toolkit_places(const Variables& variables) {
    std::vector<Path> places;
    for (const char* pattern :
         {"usr/local/cuda*", "opt/cuda*", "opt/cuda/*", "opt/nvidia/hpc_sdk/*/*/cuda/*", "usr/lib/cuda"}) {
        std::ranges::move(paths_matching("/", pattern), std::back_inserter(places));
    }
    for (const char* pattern : {"cuda*", ".local/cuda*", ".cache/jittor/jtcuda/cuda*"}) {
        std::ranges::move(paths_matching(Folders(variables).home, pattern), std::back_inserter(places));
    }
    return places;
}

std::vector<Path> usual_cudnn_folders(const Variables& variables) {
    std::vector<Path> folders = paths_matching(Folders(variables).home, "cudnn*/lib*");
    for (const char* pattern : {"usr/local/cudnn*/lib*", "opt/cudnn*/lib*"}) {
        std::ranges::move(paths_matching("/", pattern), std::back_inserter(folders));
    }
    return folders;
}

} // namespace envrun
