#include "doctor/survey.hpp"

#include "host/folders.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view framework_names =
    "torch:tensorflow:tensorflow-gpu:tensorflow-cpu:jaxlib:jax-cuda*-plugin:jittor:mxnet*:cupy*:"
    "paddlepaddle*:onnxruntime-gpu:tensorrt:ctranslate2";

// With -I -S it reads no .pth file, and so runs nothing that is installed.
constexpr const char* describe_itself = "import sys; print(sys.executable); print('%d.%d' % sys.version_info[:2])";

// The value of `key = value` or `key: type = 'value'`.
std::string assigned(const Path& file, std::string_view key) {
    for (const std::string& line : words(read_file_if_present(file).value_or(""), "\r\n")) {
        if (const Strings parts = words(line, " :='\""); parts.size() > 1 && parts.front() == key) {
            return parts.back();
        }
    }
    return {};
}

std::string cuda_of(const Distribution& framework, const Path& site_packages) {
    if (framework.name == "torch") {
        const std::string cuda = assigned(site_packages / "torch/version.py", "cuda");
        return cuda == "None" ? "none" : consists_of(cuda, "0123456789.") ? cuda : "";
    }
    return matches_any_glob(framework.name, "tensorflow-cpu:mxnet:paddlepaddle") ? "none" : "";
}

std::vector<Path> site_packages_of_python(const Path& program, const std::string& release, const Variables& variables) {
    const Path folder = program.parent_path();
    const Path root = on_windows && !path_exists(folder.parent_path() / "pyvenv.cfg") ? folder : folder.parent_path();
    const bool is_venv = path_exists(root / "pyvenv.cfg");
    const std::string version = release.empty() ? "*" : release;
    std::vector<Path> folders;
    const auto add = [&](const Path& start, const std::string& pattern) {
        std::ranges::move(paths_matching(start, pattern), std::back_inserter(folders));
    };
    if (!is_venv && lookup(variables, "PYTHONNOUSERSITE").empty() && !release.empty()) {
        const Folders user(variables);
        add(on_windows ? user.user_settings : user.home,
            on_windows ? fmt::format("Python/Python{}/site-packages", replace_all(version, ".", ""))
                       : fmt::format(".local/lib/python{}/site-packages", version));
    }
    for (const std::string& pattern :
         on_windows
             ? Strings{"lib/python/site-packages", "Lib/site-packages"}
             : Strings{"lib/python{}/site-packages", "local/lib/python{}/dist-packages", "lib/python3/dist-packages"}) {
        add(root, replace_all(pattern, "{}", version));
    }
    return folders;
}

} // namespace

std::optional<Python> find_python(const Surveyor& surveyor) {
    std::optional<Path> program = find_program("python", surveyor.variables);
    program = program ? program : find_program("python3", surveyor.variables);
    if (!program) {
        return std::nullopt;
    }
    const Strings said = words(surveyor.ask({program->string(), "-I", "-S", "-c", describe_itself}), "\r\n");
    // A venv's may name the Python that it was made from.
    const bool is_venv = path_exists(program->parent_path().parent_path() / "pyvenv.cfg");
    const bool has_answered = said.size() == 2;
    Python python{{"Python", has_answered ? said[1] : "",
                   has_answered && !is_venv && path_exists(said[0]) ? Path(said[0]) : *program,
                   "it is the first on PATH"},
                  {},
                  {},
                  {}};
    python.site_packages = site_packages_of_python(python.program.path, python.program.version, surveyor.variables);
    for (const Path& folder : python.site_packages) {
        for (Distribution& distribution : installed_in(folder)) {
            const bool is_hidden = std::ranges::find(python.distributions, distribution.name, &Distribution::name) !=
                                   python.distributions.end();
            if (matches_any_glob(distribution.name, framework_names)) {
                python.frameworks.push_back({distribution.name, distribution.version, folder,
                                             is_hidden ? "" : "it is the first on sys.path",
                                             cuda_of(distribution, folder)});
            }
            if (!is_hidden) {
                python.distributions.push_back(std::move(distribution));
            }
        }
    }
    return python;
}

} // namespace envrun
