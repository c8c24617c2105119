#include "assemble/venv.hpp"

#include "assemble/relocation.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

void write_executable(const Path& file, std::string_view text) {
    const Path draft = file.parent_path() / unique_name();
    write_new_file(draft, text, mode_executable | 0200);
    fs::rename(draft, file);
}

void relink(const Path& target, const Path& link) {
    const Path draft = link.parent_path() / unique_name();
    make_symbolic_link(target, draft);
    fs::rename(draft, link);
}

void write_script(const Layer& layer, const std::string& name, std::string_view command) {
    write_executable(layer.folder() / "bin" / name, fmt::format("#!/bin/sh\nexec {} \"$@\"\n", command));
}

// A plain venv loses what conda's Python finds under sys.prefix: ctypes.util.find_library's libraries,
// pythonX.Y-config, and the conda-meta that tells Numba where CUDA is.
void link_into_environment(const Layer& layer, const Environment& environment, const std::string& old_root) {
    const Path prefix = environment.path(layout::prefix);
    for (const char* folder : {"bin", "lib", "."}) {
        for (const std::string& name : old_root.empty() ? Strings{} : list_folder(layer.folder() / folder)) {
            std::error_code not_a_link;
            if (is_within(fs::read_symlink(layer.folder() / folder / name, not_a_link).native(), old_root) &&
                !path_exists(prefix / folder / name)) {
                fs::remove(layer.folder() / folder / name);
            }
        }
        for (const std::string& name : list_folder(prefix / folder)) {
            const Path link = layer.folder() / folder / name;
            const bool is_wanted = matches_any_glob(
                fmt::format("{}/{}", folder, name),
                "bin/python:bin/python3:bin/python3.?:bin/python3.??:bin/python3.??t:lib/lib*.so*:./conda-meta");
            if (is_wanted && old_root.empty() && !entry_exists(link)) {
                make_symbolic_link(prefix / folder / name, link);
            } else if (is_wanted && !is_plain_file(link)) {
                relink(prefix / folder / name, link);
            }
        }
    }
}

} // namespace

Path set_aside_old_packages(const Layer& layer, const std::string& old_python, const Environment& /*environment*/) {
    return layer.folder() / "lib" / ("python" + old_python) / "site-packages";
}

void move_scripts(const Layer& layer, const std::string& old_folder) {
    for (const std::string& name : list_folder(layer.folder() / "bin")) {
        const Path script = layer.folder() / "bin" / name;
        const std::string text = is_plain_file(script) ? read_file(script) : "";
        const std::size_t python = text.find(old_folder + "/bin/python");
        if (text.starts_with("#!") && python != std::string::npos) {
            // pip's form for an awkward path has a third line, which ends the string that its second begins.
            std::string_view body = tail(text, text.find('\n', python) + 1);
            body = tail(body, body.starts_with("' '''\n") ? 6 : 0);
            write_executable(script,
                             with_header(python_header_through_shell("${0%/*}/python", ""), "\n" + std::string(body)));
        }
    }
}

void write_pinned_python(const Layer& layer, const Path& envrun, const Path& cache) {
    write_executable(layer.pinned_python(), fmt::format(R"(#!/bin/sh
envrun={}
[ -x "$envrun" ] || envrun=envrun
[ -n "$ENVRUN_CACHE" ] || export ENVRUN_CACHE={}
export ENVRUN_INTERPRETER="$0"
exec "$envrun" --manifest "${{0%python}}../../../"{} -- python "$@"
)",
                                                        shell_quoted(envrun.native()), shell_quoted(cache.native()),
                                                        shell_quoted(layer.manifest_name())));
}

void write_venv_programs(const Layer& layer, const Environment& environment, const std::string& old_root) {
    link_into_environment(layer, environment, old_root);
    for (const std::string& version : {std::string("3"), environment.python}) {
        // A link would not do: the script looks for the headers beside the name that it was called by.
        write_script(layer, fmt::format("python{}-config", version),
                     fmt::format("\"{}/bin/python{}-config\"", environment.path(layout::prefix), version));
    }
    for (const std::string& name : {std::string("pip"), std::string("pip3"), "pip" + environment.python}) {
        write_script(layer, name, "\"${0%/*}/python\" -m pip");
    }
}

} // namespace envrun
