// ENVRUN_FUZZ names the parser. It may refuse its input with an Error, and must do nothing worse.

#include "host/portable_executable.hpp"
#include "launcher/job_variables.hpp"
#include "manifests/lock.hpp"
#include "manifests/manifest.hpp"
#include "manifests/match_spec.hpp"
#include "shims/guard/elf.hpp"
#include "support/error.hpp"

#include <simdjson.h>
#include <sys/mman.h>

namespace envrun {
namespace {

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void versions(std::string_view text) {
    const Version first(take_field(text, ' '));
    const Version second(text);
    require((first < second) == (second > first) && first == Version(first.text()) && first.starts_with(first));
    (void)first.release();
}

void specs(std::string_view text) {
    const MatchSpec spec(text);
    (void)spec.versions().contains(Version("1.2.3"));
    (void)spec.matches_build("cuda120_py310h1234_0", 0);
}

void manifest(std::string_view text) {
    (void)parse_manifest(std::string(text), "absent/envrun.yaml").on(this_platform);
}

void lock(std::string_view text) {
    const Lock read = parse_lock(std::string(text), "envrun.lock");
    try {
        // Bytes that are not UTF-8 are written as U+FFFD, which only makes the lock stale.
        require(read.empty() || parse_lock(format_lock(read), "envrun.lock") == read || !simdjson::validate_utf8(text));
    } catch (const Error&) {
        require(false);
    }
}

void elf(std::string_view bytes) {
    static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("library", 0));
    const File file = File::open_or_create(path);
    file.resize(0);
    file.write_at(0, bytes);
    const guard::SharedLibrary library(path.c_str());
    require(library.soname().size() <= bytes.size() && library.search_path().size() <= bytes.size());
}

void pe(std::string_view bytes) {
    const PortableExecutable file(bytes);
    require(file.first_missing(file.exports).empty());
}

void plan(std::string_view bytes) {
    const Plan read = Plan::from(Records::from_bytes(bytes).value_or(Records()));
    require(Plan::from(read.to_records()).to_records().to_bytes() == read.to_records().to_bytes());
    LaunchFacts facts;
    facts.is_rival = [](std::string_view, std::string_view) { return false; };
    facts.kept_tools_in = [](const std::string&) { return Strings{}; };
    (void)job_variables(read, facts, {{"PATH", "/usr/bin"}});
}

} // namespace
} // namespace envrun

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace envrun;
    static const auto parser =
        std::map<std::string_view, void (*)(std::string_view)>{
            {"versions", versions}, {"specs", specs}, {"manifest", manifest}, {"lock", lock},
            {"elf", elf},           {"pe", pe},       {"plan", plan}}
            .at(lookup(own_variables(), "ENVRUN_FUZZ"));
    try {
        parser({bytes, size});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
