#include "doctor/survey.hpp"

#include "host/header_versions.hpp"
#include "host/helpers.hpp"
#include "manifests/version.hpp"
#include "shims/families.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

std::string first_header(const Path& root, std::string_view patterns) {
    for (const std::string& pattern : split(patterns, ':')) {
        if (const std::vector<Path> files = paths_matching(root, pattern); !files.empty()) {
            return read_file(files.front());
        }
    }
    return {};
}

constexpr std::string_view cuda_headers = "include/cuda_runtime_api.h:targets/*/include/cuda_runtime_api.h";
constexpr std::string_view cudnn_headers = "include/cudnn_version.h:include/cudnn.h:cudnn_version.h:cudnn.h";

std::string release_of_toolkit(const Path& root, const Surveyor& surveyor) {
    if (std::string release = cuda_release_in(first_header(root, cuda_headers)); !release.empty()) {
        return release;
    }
    const std::optional<Path> nvcc = find_program("nvcc", {{"PATH", (root / "bin").string()}});
    if (std::string release = nvcc ? release_of_nvcc(*nvcc, surveyor) : ""; !release.empty()) {
        return release;
    }
    const std::vector<Path> runtimes = paths_matching(root, on_windows ? "bin/cudart64_*.dll" : "lib*/libcudart.so.*");
    const std::string version = runtimes.empty() ? "" : version_of_library(runtimes.back());
    return contains(version, ".") ? Version(version).release() : version;
}

// 8907 is 8.9.7, and 91002 is 9.10.2.
std::string cudnn_version_from(std::uint64_t number) {
    const std::uint64_t major = number < 10'000 ? 1000 : 10'000;
    return fmt::format("{}.{}.{}", number / major, number % major / 100, number % 100);
}

// Only the library itself knows the CUDA that it was built for.
void ask_cudnn(Installed& cudnn, const Surveyor& surveyor) {
    if (!surveyor.may_run(cudnn.path)) {
        return;
    }
    const std::string answers =
        run_captured({helper_program("query-gpus").string(), "cudnn", cudnn.path.string()},
                     {{on_windows ? "PATH" : "LD_LIBRARY_PATH", cudnn.path.parent_path().string()}},
                     std::chrono::seconds(10))
            .output;
    if (const std::uint64_t number = parse_number(trim(value_of(answers, "cudnnGetVersion"))).value_or(0); number > 0) {
        cudnn.version = cudnn_version_from(number);
    }
    if (const std::uint64_t number = parse_number(trim(value_of(answers, "cudnnGetCudartVersion"))).value_or(0);
        number > 0) {
        cudnn.built_for = fmt::format("{}.{}", number / 1000, number % 1000 / 10);
    }
}

std::vector<Place> cudnn_places(const Surveyor& surveyor, const Survey& so_far) {
    std::vector<Place> places = so_far.libraries;
    for (const Distribution& wheel : so_far.python ? so_far.python->distributions : std::vector<Distribution>{}) {
        for (const Path& library : wheel.gpu_libraries) {
            places.push_back({library, ""});
        }
    }
    std::vector<Path> folders = usual_cudnn_folders(surveyor.variables);
    std::vector<Path> roots{lookup(surveyor.variables, "CUDNN_HOME"), lookup(surveyor.variables, "CUDNN_PATH"),
                            lookup(surveyor.variables, "CONDA_PREFIX")};
    std::ranges::transform(so_far.toolkits, std::back_inserter(roots), &Installed::path);
    for (const Path& root : roots) {
        for (const std::string& pattern : split(on_windows ? "bin:bin/x64:Library/bin" : "lib64:lib", ':')) {
            std::ranges::move(paths_matching(root, pattern), std::back_inserter(folders));
        }
    }
    for (const Path& folder : folders) {
        add_gpu_libraries(folder, "", places);
    }
    return places;
}

} // namespace

std::string release_of_nvcc(const Path& nvcc, const Surveyor& surveyor) {
    // "Cuda compilation tools, release 12.4, V12.4.131"
    const Strings said = words(surveyor.ask({nvcc.string(), "--version"}), " ,\r\n");
    const auto word = std::ranges::find(said, "release");
    return said.end() - word > 1 && consists_of(word[1], "0123456789.") ? word[1] : "";
}

std::string version_of_library(const Path& library) {
    const Path real = real_path(library);
    const std::string name = real.filename().string();
    std::string from_name(version_in_library_name(name));
    if (std::ranges::count(from_name, '.') >= 2) {
        return from_name;
    }
    const bool is_cudnn = family_of(name) == Family::cudnn;
    std::string from_header;
    for (const Path& root : {real.parent_path().parent_path(), real.parent_path()}) {
        if (from_header.empty() && (is_cudnn || library_stem(name) == "cudart")) {
            from_header = is_cudnn ? cudnn_version_in(first_header(root, cudnn_headers))
                                   : cuda_release_in(first_header(root, cuda_headers));
        }
    }
    const std::string major = from_name.substr(0, from_name.find('.'));
    return !from_header.empty() && (major.empty() || from_header.starts_with(major + ".")) ? from_header : from_name;
}

std::vector<Installed> find_toolkits(const Surveyor& surveyor) {
    std::vector<Installed> toolkits;
    for (const Place& root : toolkit_roots(surveyor.variables)) {
        // Some images link a toolkit's files into /usr/local.
        const auto is_same = [&](const Installed& other) {
            const char* header = "include/cuda_runtime_api.h";
            return other.path == root.path || real_path(other.path / header) == real_path(root.path / header);
        };
        if (std::ranges::any_of(toolkits, is_same)) {
            continue;
        }
        const bool wins = toolkits.empty() && matches_any_file_glob(root.way, "PATH:CUDA_HOME:CUDA_PATH");
        toolkits.push_back({"CUDA", release_of_toolkit(root.path, surveyor), root.path,
                            !wins                ? ""
                            : root.way == "PATH" ? "its nvcc is the first on PATH"
                                                 : root.way + " names it"});
    }
    return toolkits;
}

std::vector<Installed> find_cudnns(const Surveyor& surveyor, const Survey& so_far) {
    std::vector<Installed> cudnns;
    Strings names_taken;
    for (const Place& place : cudnn_places(surveyor, so_far)) {
        // The name that programs ask for, to which a preloaded library answers whatever its file is called.
        std::string name = comparable_path(place.path.filename().string());
        if (matches_glob(place.way, "*preload", true) && matches_glob(name, "libcudnn.so*")) {
            name = "libcudnn.so." + split(version_of_library(place.path) + ".", '.').front();
        }
        if (!matches_any_glob(name, "libcudnn.so.?:libcudnn.so.??:cudnn64_*.dll") || !path_exists(place.path)) {
            continue;
        }
        const bool wins = !place.way.empty() && !has(names_taken, name);
        names_taken.push_back(name);
        if (const Path real = real_path(place.path);
            std::ranges::find(cudnns, real, &Installed::path) == cudnns.end()) {
            ask_cudnn(cudnns.emplace_back(
                          Installed{"cuDNN", version_of_library(real), real,
                                    wins ? fmt::format("it is the first {} through {}", name, place.way) : ""}),
                      surveyor);
        }
    }
    return cudnns;
}

} // namespace envrun
