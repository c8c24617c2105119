#include "host/search_order.hpp"

#include "host/folders.hpp"
#include "host/posix/loader_cache.hpp"
#include "host/posix/loader_paths.hpp"
#include "shims/families.hpp"

namespace envrun {
namespace {

void add_preloaded(std::string_view list, const char* way, const std::vector<Place>& searched,
                   std::vector<Place>& found) {
    for (const std::string& entry : words(list, ": \t")) {
        const auto named =
            std::ranges::find(searched, entry, [](const Place& place) { return place.path.filename().string(); });
        if (const std::string file = named != searched.end() ? named->path.string() : as_the_loader_reads(entry);
            contains(file, "/") && family_of(file_name_of(file)) != Family::other) {
            found.push_back({absolute_path(file), way});
        }
    }
}

} // namespace

Strings library_path_folders(const Variables& variables) {
    Strings folders;
    for (const std::string& entry : split(replace_all(lookup(variables, "LD_LIBRARY_PATH"), ";", ":"), ':')) {
        folders.push_back(entry.empty() ? "." : as_the_loader_reads(entry));
    }
    std::erase(folders, "");
    return folders;
}

std::vector<Place> gpu_libraries_in_search_order(const Variables& variables) {
    std::vector<Place> searched;
    for (const std::string& folder : library_path_folders(variables)) {
        add_gpu_libraries(absolute_path(folder).lexically_normal(), "LD_LIBRARY_PATH", searched);
    }
    for (const std::string& file :
         files_in_loader_cache([](std::string_view name) { return family_of(name) != Family::other; })) {
        searched.push_back({file, "ld.so.cache"});
    }
    for (const std::string& folder : default_library_folders()) {
        add_gpu_libraries(folder, "the system's folders", searched);
    }
    std::vector<Place> found;
    add_preloaded(lookup(variables, "LD_PRELOAD"), "LD_PRELOAD", searched, found);
    for (const std::string& line : words(read_file_if_present("/etc/ld.so.preload").value_or(""), "\n")) {
        add_preloaded(head(line, line.find('#')), "ld.so.preload", searched, found);
    }
    found.insert(found.end(), searched.begin(), searched.end());
    std::erase_if(found, [](const Place& place) { return !is_loadable(place.path.string()); });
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
