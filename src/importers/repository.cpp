#include "importers/repository.hpp"

#include "host/search_order.hpp"
#include "support/error.hpp"

#include <deque>
#include <fmt/chrono.h>

namespace envrun {
namespace {

constexpr std::uint64_t largest_spec = 5'000'000;

// For each kind, the usual name first.
constexpr std::string_view kinds[] = {
    "pixi.toml",
    "environment.y*ml env.y*ml conda.y*ml environment*.y*ml conda*env*.y*ml env_*.y*ml",
    "spec-file.txt *explicit*.txt conda-linux-64.lock",
    "requirements.txt requirements*.txt requirement.txt",
    "pyproject.toml",
    "Dockerfile docker/Dockerfile docker/gpu/Dockerfile Dockerfile.gpu *Dockerfile* docker/*Dockerfile*",
};

} // namespace

Spec read_spec(const Path& file, const Path& project) {
    Spec spec{file.generic_string(), project};
    const std::string bytes = File::open(project / file).read_all(largest_spec);
    const std::string name = lower_case(file.filename().string());
    (matches_any_glob(name, "*.yml:*.yaml")                   ? read_environment_file
     : name.ends_with(".toml")                                ? read_toml_file
     : matches_any_glob(name, "*dockerfile*:*containerfile*") ? read_dockerfile
                                                              : read_requirements_file)(bytes, spec);
    return spec;
}

SpecFiles find_spec_files(const Path& project) {
    SpecFiles files;
    for (const std::string_view kind : kinds) {
        Strings found;
        for (const std::string& pattern : words(kind)) {
            for (const Path& path : paths_matching(project, pattern)) {
                if (const std::string name = path.lexically_relative(project).generic_string();
                    !is_folder(path) && !has(found, name) && !matches_glob(name, "*conda-lock*.y*ml")) {
                    (found.empty() ? files.chosen : files.others).push_back(name);
                    found.push_back(name);
                }
            }
        }
    }
    return files;
}

std::string first_cuda_source(const Path& project) {
    constexpr std::size_t most_folders = 5000;
    std::deque<Path> pending{Path()};
    for (std::size_t count = 0; !pending.empty() && count < most_folders; ++count, pending.pop_front()) {
        std::vector<Entry> entries = list_entries(project / pending.front()).value_or(std::vector<Entry>{});
        std::ranges::sort(entries, {}, &Entry::name);
        for (const Entry& entry : entries) {
            if (entry.name.ends_with(".cu") && entry.kind != Entry::Kind::folder) {
                return (pending.front() / entry.name).generic_string();
            }
            if (entry.kind == Entry::Kind::folder &&
                !matches_any_glob(entry.name, ".*:site-packages:node_modules:CMakeFiles")) {
                pending.push_back(pending.front() / entry.name);
            }
        }
    }
    return {};
}

std::string last_commit_date(const Path& project, const Variables& variables) {
    const std::optional<Path> git = find_program("git", variables);
    if (!git || is_within(real_path(absolute_path(*git)).string(), project.string())) {
        return {};
    }
    // Not `git log`, which starts whatever programs the repository's settings name.
    const Outcome outcome = run_captured({git->string(), "-C", project.string(), "-c", "protocol.allow=never",
                                          "rev-list", "-1", "--timestamp", "HEAD", "--", "."},
                                         system_variables(variables), std::chrono::seconds(20));
    const std::optional<std::uint64_t> seconds = parse_number(head(outcome.output, outcome.output.find(' ')));
    return outcome.status == 0 && seconds ? fmt::format("{:%Y-%m-%d}", fmt::gmtime(static_cast<std::time_t>(*seconds)))
                                          : "";
}

} // namespace envrun
