#include "assemble/venv.hpp"

#include "assemble/entry_points.hpp"
#include "assemble/relocation.hpp"
#include "host/helpers.hpp"

namespace envrun {
namespace {

// A program that is running cannot be replaced, but it can be renamed.
void replace_program(const Path& file, const std::string& bytes) {
    if (read_file_if_present(file) == bytes) {
        return;
    }
    const Path old = file.parent_path() / (".envrun-" + unique_name());
    if (path_exists(file)) {
        move_entry(file, old);
    }
    replace_file(file, bytes);
    remove_tree(old);
}

} // namespace

// Every version of Python uses the same folder here.
Path set_aside_old_packages(const Layer& layer, const std::string& old_python, const Environment& environment) {
    const auto folder_for = [&](const std::string& python) { return Path(layer.site_packages()) += "-" + python; };
    if (old_python.empty() || old_python == environment.python) {
        return layer.site_packages();
    }
    if (path_exists(layer.site_packages())) {
        move_entry(layer.site_packages(), folder_for(old_python));
    }
    if (path_exists(folder_for(environment.python))) {
        move_entry(folder_for(environment.python), layer.site_packages());
    }
    return folder_for(old_python);
}

void move_scripts(const Layer& layer, const std::string& /*old_folder*/) {
    // pip's launchers and uv's hold it in different ways, so envrun's own take their place.
    for (const std::string& folder : list_folder(layer.site_packages())) {
        for (const std::string& entry_point :
             folder.ends_with("-info") ? entry_points_in(layer.site_packages() / folder) : Strings{}) {
            const auto [name, text] = entry_point_script(entry_point, layer.python().string());
            for (const auto& [file, content] : script_files(name, text)) {
                replace_program(layer.scripts() / file, content);
            }
        }
    }
}

void write_pinned_python(const Layer& layer, const Path& envrun, const Path& cache) {
    Records command;
    command.add("envrun", envrun.string());
    command.add("cache", cache.string());
    command.add("manifest", layer.manifest_name());
    command.store(layer.pinned_python().parent_path() / "python-job");
    replace_program(layer.pinned_python(), read_file(helper_file(layout::shim)));
}

void write_venv_programs(const Layer& layer, const Environment& environment, const std::string& /*old_root*/) {
    // Python's own small program, which starts the one that pyvenv.cfg names. It has the second name from 3.13 on.
    const Path launchers =
        environment.path("prefix/" + std::string(folder_of(environment.site_packages)) + "/venv/scripts/nt");
    for (const auto& [name, later_name] :
         {std::pair("python.exe", "venvlauncher.exe"), std::pair("pythonw.exe", "venvwlauncher.exe")}) {
        replace_program(layer.scripts() / name,
                        read_file(launchers / (path_exists(launchers / later_name) ? later_name : name)));
    }
    for (const std::string& name : {std::string("python3"), "python" + environment.python}) {
        replace_program(layer.scripts() / (name + ".exe"), read_file(layer.python()));
    }
    const std::string shim = read_file(environment.path(layout::shim));
    for (const std::string& name : {std::string("pip"), std::string("pip3"), "pip" + environment.python}) {
        replace_file(layer.scripts() / (name + "-script.py"),
                     "import runpy\n\nrunpy.run_module(\"pip\", run_name=\"__main__\", alter_sys=True)\n");
        replace_program(layer.scripts() / (name + ".exe"), shim);
    }
}

} // namespace envrun
