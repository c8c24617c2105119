// The guard's entry points: see rtld-audit(7). The loader holds its lock around each of them.

#include "shims/guard/elf.hpp"
#include "shims/guard/exemptions.hpp"
#include "shims/guard/pins.hpp"
#include "shims/guard/tokens.hpp"
#include "shims/guard/trace.hpp"
#include "shims/guard/verdict.hpp"
#include "shims/layout.hpp"

#include <link.h>

namespace envrun::guard {
namespace {

// The last path that the loader was let open under its own name.
Text approved;

void become_pinned_tool(char** arguments, char** variables) {
    const std::string_view name = file_name_of(own_program());
    if (!matches_any_glob(name, "nvcc:ptxas:nvlink:fatbinary") || is_within(own_program(), environment_root()) ||
        is_only_listed() || !site_packages_of(own_program()).empty() || pinned_release("cuda").empty()) {
        return;
    }
    static Text pinned;
    execute(pinned.assign({environment_root(), "/", layout::toolkit, "/bin/", name}).c_str(), arguments, variables);
    if (name == "nvcc") {
        say({"refused ", own_program(), ", which would build against another CUDA than the pinned ",
             pinned_release("cuda"), ". Pin it with `cuda`, and `nvcc` among its `components`"});
        exit_process(127);
    }
}

// glibc passes constructors the arguments of main.
[[gnu::constructor]] void start(int /*count*/, char** arguments, char** variables) {
    remember_program();
    remember_variables(variables);
    become_pinned_tool(arguments, variables);
}

// To trace a job that has no pins to keep, envrun gives it the copy of the guard that belongs to no environment.
bool only_traces() { return is_tracing() && pinned_release("cuda").empty() && pinned_release("cudnn").empty(); }

void trace_load(const char* path) {
    const SharedLibrary library(path);
    static Text real_path;
    if (library.file().is_open() &&
        (family_of(file_name_of(path)) != Family::other || family_of(library.soname()) != Family::other)) {
        trace("loaded", library.file().real_path(real_path) ? real_path.view() : path);
    }
}

// The program may have left the folder that a relative name starts from.
const char* present_name_of(const link_map& library) {
    static Text mapped;
    static Text named;
    const bool has_moved = *library.l_name != '\0' && *library.l_name != '/' && file_mapped_at(library.l_ld, mapped) &&
                           !(File(library.l_name).real_path(named) && named.view() == mapped.view());
    return has_moved ? mapped.c_str() : library.l_name;
}

const char* answer_search(const char* name, const link_map& requester, unsigned stage) {
    approved.assign({name});
    if (only_traces()) {
        return nullptr;
    }
    if (stage != LA_SER_ORIG) {
        return replace_candidate(name, requester.l_name);
    }
    if (!contains(name, "/")) {
        return choose_for_name(name, requester);
    }
    const char* asker = contains(name, "$") ? present_name_of(requester) : requester.l_name;
    expand_tokens(name, asker, approved);
    return replace_given_path(approved.c_str(), asker);
}

// A library keeps the name of the candidate that it has replaced, and the loader does not ask about a path that
// dlmopen is given. So the file that is really mapped is judged, though by now the load cannot be made to fail.
void check_loaded(const link_map& library) {
    const std::string_view name = library.l_name;
    if (name.empty() || matches_any_glob(file_name_of(name), "ld-*.so*:linux-vdso*")) {
        return;
    }
    static Text mapped;
    const bool is_judged = name == approved.view() || only_traces() || !file_mapped_at(library.l_ld, mapped);
    if (is_tracing()) {
        trace_load(is_judged ? library.l_name : mapped.c_str());
    }
    // By its name too, which is all that shows a link to be a wheel's.
    if (!is_judged && replace_candidate(mapped.c_str(), "") != nullptr &&
        !is_exempt(name, family_of(file_name_of(name)), "")) {
        say({"stopped the program: it opened ", name, " past the pins, as dlmopen can"});
        exit_process(125);
    }
}

} // namespace
} // namespace envrun::guard

using namespace envrun::guard;

// The parameters' types and the names that they differ from are <link.h>'s.
// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
extern "C" {

[[gnu::visibility("default")]] unsigned la_version(unsigned /*loader_version*/) { return 1; }

[[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
    const char* answer = answer_search(name, *reinterpret_cast<const link_map*>(*cookie), stage);
    if (answer != nullptr) {
        approved.assign({stage == LA_SER_ORIG ? answer : ""});
    }
    return const_cast<char*>(answer != nullptr ? answer : name);
}

[[gnu::visibility("default")]] unsigned la_objopen(link_map* library, Lmid_t /*name_space*/, uintptr_t* /*cookie*/) {
    check_loaded(*library);
    return 0;
}
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
