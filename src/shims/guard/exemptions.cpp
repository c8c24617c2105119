#include "shims/guard/exemptions.hpp"

#include "shims/guard/elf.hpp"
#include "shims/guard/pins.hpp"
#include "shims/guard/tokens.hpp"

namespace envrun::guard {
namespace {

struct WheelProduct {
    std::string_view stem;
    std::string_view key;
    std::string_view title;
    std::string_view distribution;
    bool mentioned;
};

bool is_foreign_python(std::string_view requester) {
    return !is_within(own_program(), environment_root()) &&
           (matches_any_glob(file_name_of(own_program()), "python*:pypy*") || !site_packages_of(requester).empty());
}

bool find_exempt_in(std::string_view folders, std::string_view file_name, const char* requester, Text& into) {
    while (!folders.empty()) {
        expand_tokens(take_field(folders, ':'), requester, into);
        if (SharedLibrary(into.append("/").append(file_name).c_str()).is_for_this_machine() &&
            is_exempt(into.view(), family_of(file_name), requester)) {
            return true;
        }
    }
    return false;
}

const char* file_of(const char* requester) { return *requester != '\0' ? requester : own_program().data(); }

} // namespace

bool is_exempt(std::string_view given_path, Family family, std::string_view requester) {
    // A conda extension reaches its environment's lib folder as site-packages/NAME/../../..
    static Text collapsed;
    const std::string_view path = collapsed.assign({given_path}).collapse_parents().view();
    return (family == Family::profiling && is_in_profiler_folder(path)) ||
           (!site_packages_of(path).empty() && is_foreign_python(requester));
}

bool find_exempt_copy(std::string_view file_name, const char* requester, Text& into) {
    return find_exempt_in(SharedLibrary(file_of(requester)).search_path(), file_name, requester, into) ||
           find_exempt_in("$ORIGIN", file_name, requester, into);
}

bool may_inherit_exempt_copy(std::string_view file_name, const link_map& requester) {
    if (site_packages_of(requester.l_name).empty() || !is_foreign_python(requester.l_name) ||
        SharedLibrary(requester.l_name).has_runpath()) {
        return false;
    }
    static Text copy;
    for (const link_map* earlier = requester.l_prev; earlier != nullptr; earlier = earlier->l_prev) {
        if (const SharedLibrary library(file_of(earlier->l_name));
            !library.has_runpath() && find_exempt_in(library.search_path(), file_name, earlier->l_name, copy)) {
            return true;
        }
    }
    return false;
}

void mention_differing_wheel(std::string_view path) {
    static WheelProduct products[] = {
        {"cudart", "cuda", "CUDA", "nvidia_cuda_runtime", false},
        {"cudnn", "cudnn", "cuDNN", "nvidia_cudnn", false},
    };
    for (WheelProduct& product : products) {
        const std::string_view release = pinned_release(product.key);
        if (product.mentioned || release.empty() || library_stem(file_name_of(path)) != product.stem) {
            continue;
        }
        product.mentioned = true;
        static Text text;
        const File site_packages(text.assign({site_packages_of(path)}).c_str());
        if (!site_packages.has_entry_matching(text.assign({product.distribution, "*-", release, ".*"}).view())) {
            say({"this Python is not pinned and keeps its wheel's ", path, " in place of the pinned ", product.title,
                 " ", release});
        }
    }
}

} // namespace envrun::guard
