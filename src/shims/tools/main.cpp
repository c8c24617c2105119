// One static program, installed in an environment under the name of each tool that it stands for. It needs
// no variable, so a build folder that remembers its path keeps the pins outside envrun too.

#include "shims/layout.hpp"
#include "shims/slices.hpp"
#include "shims/tools/arguments.hpp"
#include "shims/tools/build_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace envrun::shim {
namespace {

std::string variable(std::string_view name) {
    const char* value = std::getenv(std::string(name).c_str());
    return value != nullptr ? value : "";
}

std::string own_path() {
    char path[PATH_MAX];
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return {path, length > 0 ? static_cast<std::size_t>(length) : 0};
}

// A host compiler gets a PATH without the environment: its own linker, and no way for ccache to call back.
std::string path_without(std::string_view unwanted) {
    const std::string path = variable("PATH");
    std::string kept;
    for (std::string_view rest = path; !rest.empty();) {
        if (const std::string_view folder = take_field(rest, ':'); !is_within(folder, unwanted)) {
            kept.append(kept.empty() ? "" : ":").append(folder);
        }
    }
    return kept;
}

std::string find_host_tool(std::string_view name) {
    const std::string folders = variable(layout::host_tools_variable);
    for (std::string_view rest = folders; !rest.empty();) {
        std::string path = std::string(take_field(rest, ':')).append("/").append(name);
        if (access(path.c_str(), X_OK) == 0) {
            return path;
        }
    }
    return {};
}

int run(std::string_view name, const std::string& program, Arguments arguments, std::string called_as = {}) {
    called_as = called_as.empty() ? program : called_as;
    std::vector<char*> pointers{called_as.data()};
    for (std::string& argument : arguments) {
        pointers.push_back(argument.data());
    }
    pointers.push_back(nullptr);
    execvp(program.c_str(), pointers.data());
    const int cause = errno;
    (void)std::fprintf(stderr, "envrun: cannot start %s: %s\n  hint: %s\n", std::string(name).c_str(),
                       std::strerror(cause),
                       contains(program, "/") ? "run `envrun fetch` to mend the environment"
                                              : "it is not pinned, and the host has none; see the `compiler` key");
    return cause == ENOENT ? 127 : 126;
}

int run_as(const std::string& self, const Arguments& given) {
    const std::string_view name = file_name_of(self);
    const std::string_view folder = folder_of(self);
    if (file_name_of(folder_of(folder)) == layout::host_tools) {
        return run(name, find_host_tool(name), given);
    }
    const std::string root(name == "nvcc" ? folder_of(folder_of(folder)) : folder_of(folder));
    const std::string shims = root + "/" + std::string(layout::shims);
    const std::string settings = read_start_of(root + "/" + std::string(layout::pins_file));
    const std::string_view pinned_program = value_of(settings, name);
    const Pins pins{root,
                    !value_of(settings, "cuda").empty(),
                    !value_of(settings, "cudnn").empty(),
                    !pinned_program.empty(),
                    contains(pinned_program, "clang"),
                    !variable(layout::host_libraries_variable).empty()};
    const bool is_from_cmake =
        std::ranges::any_of(given, [](const std::string& word) { return contains(word, "CMakeFiles/"); });
    if (const std::string problem = stale_build_folder(root, name == "nvcc" && is_from_cmake); !problem.empty()) {
        (void)std::fprintf(stderr, "envrun: error: %s\n  hint: delete its build folder, and configure it again\n",
                           problem.c_str());
        return 125;
    }
    if (name == "nvcc") {
        // `-ccbin g++` means the shim too.
        setenv("PATH", (shims + ":" + path_without(shims)).c_str(), 1);
        return run(name, root + "/" + std::string(layout::nvcc_program), nvcc_arguments(given, pins), self);
    }
    if (pins.compiler) {
        return run(name, root + "/" + std::string(pinned_program), compiler_arguments(given, pins));
    }
    setenv("PATH", path_without(root).c_str(), 1);
    return run(name, std::string(name), compiler_arguments(given, pins));
}

} // namespace
} // namespace envrun::shim

int main(int count, char** arguments) {
    return envrun::shim::run_as(envrun::shim::own_path(), {arguments + 1, arguments + count});
}
