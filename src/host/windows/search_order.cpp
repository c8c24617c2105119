#include "host/search_order.hpp"

#include "host/folders.hpp"
#include "support/windows/system.hpp"

namespace envrun {

Strings library_path_folders(const Variables& /*variables*/) { return {}; }

std::vector<Place> gpu_libraries_in_search_order(const Variables& variables) {
    std::vector<Place> folders{{windows::system_folder(), "System32"},
                               {windows::system_folder().parent_path(), "the Windows folder"},
                               {absolute_path("."), "the current folder"}};
    for (const std::string& folder : words(replace_all(lookup(variables, "PATH"), "\"", ""), ";")) {
        folders.push_back({real_path(folder), "PATH"});
    }
    std::vector<Place> found;
    Strings seen;
    for (const auto& [folder, way] : folders) {
        if (const std::string name = comparable_path(folder.string()); !has(seen, name)) {
            seen.push_back(name);
            add_gpu_libraries(folder, way, found);
        }
    }
    return found;
}

std::vector<Path> usual_toolkit_places(const Variables& variables) {
    std::vector<Path> places =
        paths_matching(lookup(variables, "ProgramFiles"), "NVIDIA GPU Computing Toolkit/CUDA/v*");
    std::ranges::move(paths_matching(Folders(variables).home, ".cache/jittor/jtcuda/cuda*"),
                      std::back_inserter(places));
    return places;
}

std::vector<Path> usual_cudnn_folders(const Variables& variables) {
    std::vector<Path> folders;
    for (const char* pattern : {"NVIDIA/CUDNN/v*/bin", "NVIDIA/CUDNN/v*/bin/*.*", "NVIDIA/CUDNN/v*/bin/*.*/x64"}) {
        std::ranges::move(paths_matching(lookup(variables, "ProgramFiles"), pattern), std::back_inserter(folders));
    }
    return folders;
}

} // namespace envrun
