#include "shims/guard/pins.hpp"

#include "shims/guard/trace.hpp"
#include "shims/layout.hpp"

namespace envrun::guard {
namespace {

Text program;
Text program_as_named;
bool is_listed = false;
Text root;
Text allowed_patterns;
Text layer;
Text library_path;

} // namespace

void remember_program() {
    program.read_link("/proc/self/exe");
    program_as_named.assign({program.view()});
    if (!matches_any_glob(file_name_of(program.view()), "ld-*.so*:ld.so*")) {
        return;
    }
    // `ld.so [OPTION...] PROGRAM`, which may then have been given any other name.
    static Text command;
    command.read_file("/proc/self/cmdline");
    std::string_view rest = command.view();
    take_field(rest, '\0');
    std::string_view word;
    while ((word = take_field(rest, '\0')).starts_with("--")) {
        is_listed = is_listed || word == "--list";
        if (matches_any_glob(word, "--library-path:--inhibit-rpath:--audit:--preload:--argv0:--glibc-hwcaps-*")) {
            take_field(rest, '\0');
        }
    }
    static Text folder;
    folder.read_link("/proc/self/cwd");
    program_as_named.assign({word.starts_with('/') ? "" : folder.append("/").view(), word});
    File(program_as_named.c_str()).real_path(program);
}

void remember_variables(char** variables) {
    for (; *variables != nullptr; ++variables) {
        std::string_view value = *variables;
        const std::string_view name = take_field(value, '=');
        if (name == layout::host_libraries_variable) {
            allowed_patterns.assign({value});
        }
        if (name == layout::trace_variable) {
            trace_into(value);
        }
        is_listed = is_listed || name == "LD_TRACE_LOADED_OBJECTS";
        if (name == "LD_LIBRARY_PATH") {
            library_path.assign({value});
        }
        if (name == layout::layer_variable) {
            layer.assign({value});
        }
        while (name == "LD_AUDIT" && !value.empty() && root.view().empty()) {
            const std::string_view module = take_field(value, ':');
            if (file_name_of(module) == layout::guard) {
                root.assign({folder_of(module)});
            }
        }
    }
}

std::string_view environment_root() { return root.view(); }

std::string_view pinned_release(std::string_view product) {
    static Text pins;
    if (pins.view().empty()) {
        static Text path;
        pins.read_file(path.assign({root.view(), "/", layout::pins_file}).c_str());
    }
    return value_of(pins.view(), product);
}

bool is_in_layer(std::string_view real_path) { return !layer.view().empty() && is_within(real_path, layer.view()); }

bool has_pins_on_library_path() { return contains(library_path.view(), environment_root()); }

bool governs(Family family) {
    return family != Family::other &&
           is_governed(family, !pinned_release("cuda").empty(), !pinned_release("cudnn").empty());
}

bool host_copy_is_allowed(std::string_view file_name) { return matches_any_glob(file_name, allowed_patterns.view()); }

bool find_pinned(std::string_view file_name, Text& into) {
    static Text link;
    link.assign({root.view(), "/", layout::toolkit_libraries, "/", file_name});
    // The link's target, so that $ORIGIN leads the library to its own dependencies.
    if (const File file(link.c_str()); file.is_open() && file.real_path(into)) {
        return true;
    }
    return exists(into.assign({link.view()}).c_str());
}

std::string_view own_program() { return program.view(); }

std::string_view program_origin() { return folder_of(program_as_named.view()); }

bool is_only_listed() { return is_listed; }

} // namespace envrun::guard
