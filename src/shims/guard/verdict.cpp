#include "shims/guard/verdict.hpp"

#include "shims/guard/elf.hpp"
#include "shims/guard/exemptions.hpp"
#include "shims/guard/pins.hpp"
#include "shims/guard/trace.hpp"

namespace envrun::guard {
namespace {

Text answer;

bool is_enforced(std::string_view file_name) {
    return governs(family_of(file_name)) && !host_copy_is_allowed(file_name);
}

bool is_in_stubs_folder(std::string_view path) { return file_name_of(folder_of(path)) == "stubs"; }

std::string_view how_to_pin(std::string_view name) {
    if (family_of(name) == Family::cudnn) {
        return "`cudnn`";
    }
    return library_stem(name) == "nccl" ? "`packages: [nccl]`" : "`cuda` and its `components`";
}

void report_refusal(std::string_view path, std::string_view name) {
    static Text reported;
    if (!matches_any_glob(name, reported.view())) {
        reported.append(name).append(":");
        say({"refused ", path, ", which the manifest does not pin. Pin it with ", how_to_pin(name),
             ", or allow it with `host: {libraries: [lib", library_stem(name), "*]}`"});
    }
}

const char* replace_driver(const SharedLibrary& library, std::string_view name, std::string_view real_path) {
    if (!is_in_stubs_folder(real_path) && !library.looks_like_driver_stub() &&
        !is_within(real_path, environment_root())) {
        return nullptr;
    }
    trace("refused", real_path);
    find_pinned(name, answer);
    return answer.c_str();
}

const char* replace_toolkit_library(std::string_view name, std::string_view path, std::string_view real_path,
                                    const char* requester) {
    if (!is_in_stubs_folder(real_path)) {
        if (is_within(real_path, environment_root())) {
            // Not the link, so that for a given path $ORIGIN leads the library to its own dependencies.
            return path == real_path ? nullptr : answer.assign({real_path}).c_str();
        }
        if (!governs(family_of(name))) {
            return nullptr;
        }
        // Where both have a library, the environment's is the one provider.
        if (is_in_layer(real_path)) {
            return find_pinned(name, answer) ? answer.c_str() : nullptr;
        }
        if (is_exempt(path, family_of(name), requester)) {
            mention_differing_wheel(path);
            return nullptr;
        }
    }
    const bool is_pinned = find_pinned(name, answer);
    trace(is_pinned ? "replaced" : "refused", real_path);
    if (!is_pinned && !is_in_stubs_folder(real_path)) {
        report_refusal(path, name);
    }
    return answer.c_str();
}

bool stands_for_soname(std::string_view file_name, std::string_view soname) {
    const auto extends = [](std::string_view longer, std::string_view shorter) {
        return contains(shorter, ".so") && longer.starts_with(shorter) && tail(longer, shorter.size()).starts_with('.');
    };
    static Text pinned;
    return family_of(file_name) == Family::other || (contains(soname, ".so.") && extends(file_name, soname)) ||
           (extends(soname, file_name) && family_of(file_name) != Family::driver && !find_pinned(file_name, pinned) &&
            find_pinned(soname, pinned));
}

} // namespace

const char* choose_for_name(const char* name, const link_map& requester) {
    if (!is_enforced(name)) {
        return nullptr;
    }
    if (find_exempt_copy(name, requester.l_name, answer)) {
        mention_differing_wheel(answer.view());
        return answer.c_str();
    }
    // The loader's own search comes to the pins next.
    if (has_pins_on_library_path() && may_inherit_exempt_copy(name, requester)) {
        return nullptr;
    }
    return find_pinned(name, answer) ? answer.c_str() : nullptr;
}

const char* replace_candidate(const char* path, const char* requester) {
    const SharedLibrary library(path);
    if (!library.file().is_open()) {
        return nullptr;
    }
    // A file can be given any name; its soname is what later requests are matched with.
    const std::string_view soname = library.soname();
    const std::string_view file_name = file_name_of(path);
    const std::string_view name = stands_for_soname(file_name, soname) ? soname : file_name;
    const Family family = family_of(name);
    if (family == Family::other || host_copy_is_allowed(name) || host_copy_is_allowed(file_name)) {
        return nullptr;
    }
    static Text real_path;
    if (!library.file().real_path(real_path)) {
        real_path.assign({path});
    }
    return family == Family::driver ? replace_driver(library, name, real_path.view())
                                    : replace_toolkit_library(name, path, real_path.view(), requester);
}

const char* replace_given_path(const char* path, const char* requester) {
    const std::string_view name = file_name_of(path);
    const Family family = family_of(name);
    if (const char* replacement = replace_candidate(path, requester)) {
        // In place of a stub, search for the real driver. The loader uses this name throughout that search.
        static Text driver;
        return family == Family::driver ? driver.assign({"lib", library_stem(name), ".so.1"}).c_str() : replacement;
    }
    // A hard-coded path means the pin, whether or not this machine has a toolkit there.
    if (is_enforced(name) && !exists(path) && !is_exempt(path, family, requester) && find_pinned(name, answer)) {
        return answer.c_str();
    }
    return nullptr;
}

} // namespace envrun::guard
