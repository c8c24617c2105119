#include "host/loader.hpp"

#include "host/helpers.hpp"
#include "host/remembered.hpp"
#include "shims/layout.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view system_loader = "/lib64/ld-linux-x86-64.so.2";
constexpr std::string_view tls_tunable = "glibc.rtld.optional_static_tls=";
// Every thread's stack pays for it: at 64 KB, threads with 64 KB stacks no longer start.
constexpr std::uint64_t tls_reserve = 16384;

Records probe_loader() {
    const Strings probe{helper_program("loader-probe")};
    const std::chrono::seconds limit(60);
    const Outcome bare = run_captured(probe, {}, limit);
    if (bare.status > 1 || bare.output.empty()) {
        throw Error("cannot run programs that are linked with glibc on this machine", std::string(trim(bare.errors)),
                    fmt::format("conda packages need {}", system_loader));
    }
    Variables variables;
    enable_guard(variables, helper_file(layout::guard));
    const Outcome guarded = run_captured(probe, variables, limit);
    if (guarded.status > 128) {
        throw Error("the test of this machine's loader was killed", std::string(trim(guarded.errors)), "try again");
    }
    Records facts;
    facts.add("glibc", bare.output);
    if (guarded.output.empty()) {
        facts.add("harm", "stop programs with large thread-local storage from starting");
    } else if (guarded.status != bare.status) {
        facts.add("harm", "slow down every call between libraries");
    }
    return facts;
}

} // namespace

Loader inspect_loader(const Cache& cache) {
    const std::string key = key_of({ENVRUN_VERSION, file_stamp(system_loader)});
    const Records facts = remembered(cache, "loader-" + key, probe_loader);
    return {key, facts.one("glibc"), facts.one("harm")};
}

void enable_guard(Variables& variables, const Path& guard) {
    constexpr std::size_t longest_module = 254;
    if (guard.native().find_first_of(":$") != std::string::npos || guard.native().size() > longest_module) {
        throw Error("the loader cannot be given " + guard.string(), "that path holds `:` or `$`, or is too long",
                    "install envrun in another folder");
    }
    Strings modules = words(lookup(variables, "LD_AUDIT"), ":");
    std::erase_if(modules, [](const std::string& module) { return file_name_of(module) == layout::guard; });
    modules.insert(modules.begin(), guard.string());
    variables["LD_AUDIT"] = join(modules, ":");

    std::uint64_t reserve = tls_reserve;
    Strings tunables;
    for (const std::string& tunable : words(lookup(variables, "GLIBC_TUNABLES"), ":")) {
        if (tunable.starts_with(tls_tunable)) {
            reserve = std::max<std::uint64_t>(reserve, std::strtoull(&tunable[tls_tunable.size()], nullptr, 0));
        } else {
            tunables.push_back(tunable);
        }
    }
    tunables.push_back(fmt::format("{}{}", tls_tunable, reserve));
    variables["GLIBC_TUNABLES"] = join(tunables, ":");
}

} // namespace envrun
