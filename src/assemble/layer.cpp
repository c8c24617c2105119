#include "assemble/layer.hpp"

#include "assemble/building.hpp"
#include "assemble/venv.hpp"
#include "host/helpers.hpp"
#include "host/wheels.hpp"
#include "shims/families.hpp"

#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view layer_format = "1";

// The major version that it carries, if any.
std::string cudnn_in(const Distribution& distribution) {
    for (const Path& library : distribution.gpu_libraries) {
        if (const std::string name = library.filename().string();
            library_stem(name) == "cudnn" && !version_in_library_name(name).empty()) {
            return split(version_in_library_name(name), '.').front();
        }
    }
    return {};
}

// What compiled extensions are built against.
std::string binary_interface(const Environment& environment) {
    Strings parts{environment.cuda, environment.cudnn};
    std::ranges::copy_if(environment.wheels, std::back_inserter(parts), [](const std::string& wheel) {
        return matches_any_glob(wheel, "torch=*:tensorflow=*:numpy=*");
    });
    return join(parts, " ");
}

void report_what_to_reinstall(Layer& layer, const Environment& environment, Reporter& reporter) {
    const std::string python = layer.state().one("python");
    const bool has_new_python = python != environment.python_with_abi();
    const Path site_packages = set_aside_old_packages(layer, python, environment);
    Strings names;
    for (const Distribution& distribution : installed_in(site_packages)) {
        if ((has_new_python ||
             (distribution.is_compiled && layer.state().one("interface") != binary_interface(environment))) &&
            !has(split(layer.state().one("local-names"), ' '), distribution.name)) {
            names.push_back(distribution.name);
        }
    }
    if (!names.empty()) {
        reporter.note(has_new_python
                          ? fmt::format("reinstall {} for Python {}; what was installed for {} stays in {}",
                                        listing(names), environment.python_with_abi(), python, site_packages.string())
                          : fmt::format("reinstall {}: the CUDA, cuDNN or framework that it was built with has changed",
                                        listing(names)));
    }
}

void report_hidden_pins(const Layer& layer, const Environment& environment, Reporter& reporter) {
    const Stack locked = stack_of(environment);
    for (const Distribution& distribution : installed_in(layer.site_packages())) {
        if (const auto pin = locked.wheels.find(distribution.name);
            pin != locked.wheels.end() && pin->second != distribution.version) {
            reporter.note(fmt::format(
                "{0} {1} in the project's layer hides the locked {2}; to use that, run `envrun pip uninstall {0}`",
                distribution.name, distribution.version, pin->second));
        }
    }
}

} // namespace

void set_layer_state(Layer& layer, std::string_view name, std::string_view value) {
    layer.state().set(name, value);
    layer.state().store(layer.state_file());
}

void link_layer(Layer& layer, const Plan& plan, const Cache& cache, Reporter& reporter) {
    const Environment& environment = plan.environment;
    Records& state = layer.state();
    if (!state.one("format").empty() && state.one("format") != layer_format) {
        throw Error(layer.folder().string() + " was made by a later envrun", "", "upgrade envrun");
    }
    report_what_to_reinstall(layer, environment, reporter);
    report_hidden_pins(layer, environment, reporter);
    if (const std::string old_folder = state.one("folder");
        !old_folder.empty() && old_folder != layer.folder().string()) {
        move_scripts(layer, old_folder);
    }
    make_folders(layer.site_packages());
    make_folders(layer.scripts());
    replace_file(layer.folder().parent_path() / ".gitignore", "*\n");
    replace_file(layer.folder() / "pyvenv.cfg",
                 fmt::format("home = {}\ninclude-system-site-packages = true\nversion = {}\n",
                             environment.path(folder_of(layout::python)), environment.python));
    write_venv_programs(layer, environment, state.one("environment"));
    make_folders(layer.pinned_python().parent_path());
    write_pinned_python(layer, front_program(), cache.root().parent_path());
    // What starts sys.executable later, as a Jupyter kernel's spec does, must come the same way.
    replace_file(
        layer.site_packages() / "envrun-interpreter.pth",
        "import os, sys; sys.executable = os.path.abspath(os.environ.pop('ENVRUN_INTERPRETER', sys.executable))\n");
    if (state.one("python") != environment.python_with_abi() || state.one("folder") != layer.folder().string() ||
        state.one("interface") != binary_interface(environment)) {
        state.set("requirements", "");
    }
    state.set("format", layer_format);
    state.set("python", environment.python_with_abi());
    state.set("interface", binary_interface(environment));
    state.set("folder", layer.folder().string());
    state.set("stamp", "");
    set_layer_state(layer, "environment", environment.root);
}

void check_layer(Layer& layer, const Plan& plan) {
    const std::string stamp = file_stamp(layer.site_packages());
    Stack stack = stack_of(plan.environment);
    try {
        for (const Distribution& distribution : installed_in(layer.site_packages())) {
            stack.wheels[distribution.name] = distribution.version;
            if (const std::string cudnn = cudnn_in(distribution);
                !cudnn.empty() && !stack.cudnn.empty() && !(stack.cudnn + ".").starts_with(cudnn + ".")) {
                throw Error(
                    "two cuDNNs would meet in one process",
                    fmt::format("{} has cuDNN {}, and the environment {}", distribution.name, cudnn, stack.cudnn),
                    fmt::format("write `cudnn: {}`, or choose another build of it", cudnn));
            }
        }
        check_stack(stack);
    } catch (const Error& error) {
        throw Error(fmt::format("what was installed in {} does not go with the lock", layer.folder().string()),
                    fmt::format("{}: {}", error.what(), error.cause()),
                    error.hint() + "; `envrun pip uninstall` still works");
    }
    set_layer_state(layer, "stamp", stamp);
}

} // namespace envrun
