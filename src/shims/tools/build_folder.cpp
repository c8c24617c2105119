#include "shims/tools/build_folder.hpp"

#include "shims/layout.hpp"
#include "shims/slices.hpp"

#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <memory>

namespace envrun::shim {
namespace {

// What CMake noted about nvcc in the build folder that this call was made from.
std::string cmake_cuda_record() {
    constexpr int deepest = 6;
    std::string folder = "CMakeFiles/";
    for (int depth = 0; depth < deepest; ++depth, folder.insert(0, "../")) {
        const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
        for (const dirent* entry = nullptr; entries && (entry = readdir(entries.get())) != nullptr;) {
            const bool is_version = matches_glob(entry->d_name, "?.*.*") && entry->d_name[0] != '.';
            if (std::string record =
                    is_version ? read_start_of(folder + entry->d_name + "/CMakeCUDACompiler.cmake") : "";
                !record.empty()) {
                return record;
            }
        }
    }
    return {};
}

bool was_configured_on_the_host() {
    constexpr std::string_view setting = "CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES \"";
    const std::string record = cmake_cuda_record();
    std::string_view rest = contains(record, setting) ? tail(record, record.find(setting) + setting.size()) : "";
    const std::string_view folders = take_field(rest, '"');
    return !folders.empty() && !contains(folders, "/" + std::string(layout::toolkit) + "/");
}

} // namespace

std::string read_start_of(const std::string& path) {
    std::string text(16384, '\0');
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
    text.resize(file ? std::fread(text.data(), 1, text.size(), file.get()) : 0);
    return text;
}

std::string stale_build_folder(const std::string& root, bool is_cmake_nvcc_call) {
    const char* prefix = std::getenv("ENVRUN_PREFIX");
    const std::string job_root(prefix != nullptr ? folder_of(prefix) : root);
    const std::string pins = "/" + std::string(layout::pins_file);
    if (job_root != root && read_start_of(job_root + pins) != read_start_of(root + pins)) {
        return "this build was configured when the manifest pinned another CUDA, cuDNN, compiler or Python";
    }
    return is_cmake_nvcc_call && was_configured_on_the_host()
               ? "this build was configured outside envrun, and would link the host's CUDA"
               : "";
}

} // namespace envrun::shim
