#include "host/search_order.hpp"

#include "host/folders.hpp"
#include "shims/families.hpp"

namespace envrun {
namespace {

bool is_toolkit(const Path& root) {
    return std::ranges::any_of(Strings{"bin/nvcc" + std::string(program_suffix), "include/cuda_runtime_api.h"},
                               [&](const std::string& file) { return path_exists(root / file); }) ||
           !paths_matching(root, on_windows ? "bin/cudart64_*.dll" : "lib*/libcudart.so*").empty();
}

// An nvcc in /usr/local/bin is a link into its toolkit.
Path root_of_programs(const Path& folder) {
    const Path nvcc = folder / ("nvcc" + std::string(program_suffix));
    return path_exists(nvcc) ? real_path(nvcc).parent_path().parent_path() : Path();
}

} // namespace

std::vector<Path> paths_matching(const Path& start, std::string_view pattern) {
    if (pattern.empty() || start.empty()) {
        return !start.empty() && path_exists(start) ? std::vector<Path>{start} : std::vector<Path>{};
    }
    const std::string_view part = take_field(pattern, '/');
    std::vector<Path> found;
    for (const std::string& name : contains(part, "*") ? list_folder(start) : Strings{std::string(part)}) {
        if (matches_glob(name, part, ignores_case)) {
            std::ranges::move(paths_matching(start / name, pattern), std::back_inserter(found));
        }
    }
    return found;
}

void add_gpu_libraries(const Path& folder, const std::string& way, std::vector<Place>& found) {
    for (const std::string& name : list_folder(folder)) {
        if (family_of(name) != Family::other && path_exists(folder / name)) {
            found.push_back({folder / name, way});
        }
    }
}

std::vector<Place> toolkit_roots(const Variables& variables) {
    std::vector<Place> roots;
    const auto add = [&](const Path& named, const std::string& way) {
        if (is_absolute_path(named.string()) && is_toolkit(named)) {
            const Path behind_link = root_of_programs(named / "bin");
            roots.push_back({behind_link.empty() ? real_path(named) : behind_link, way});
        }
    };
    for (const std::string& folder : words(replace_all(lookup(variables, "PATH"), "\"", ""), list_separator)) {
        add(is_absolute_path(folder) ? root_of_programs(folder) : Path(), "PATH");
    }
    for (const auto& [name, value] : variables) {
        if (matches_any_file_glob(name, "CUDA_HOME:CUDA_PATH:CUDA_ROOT:CUDAToolkit_ROOT:CUDA_PATH_V*")) {
            add(value, name);
        }
    }
    for (const Path& place : usual_toolkit_places(variables)) {
        add(place, "");
    }
    // conda lists every environment that it has made.
    Strings environments =
        words(read_file_if_present(Folders(variables).home / ".conda/environments.txt").value_or(""), "\r\n");
    environments.emplace_back(lookup(variables, "CONDA_PREFIX"));
    for (const std::string& environment : environments) {
        add(on_windows ? Path(environment) / "Library" : Path(environment), "");
    }
    return roots;
}

} // namespace envrun
