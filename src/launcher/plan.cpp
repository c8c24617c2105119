#include "launcher/plan.hpp"

namespace envrun {
namespace {

constexpr std::pair<std::string_view, Strings JobOptions::*> lists[] = {
    {"env", &JobOptions::env},
    {"keep", &JobOptions::kept_variables},
    {"host-library", &JobOptions::host_libraries},
    {"cuda-arch", &JobOptions::cuda_archs},
};

// The cache's own path is in the key because a copy of a cache must not lead back to the original.
Path plan_file(const Project& project, const Cache& cache) {
    return cache.plans() / key_of({ENVRUN_VERSION, cache.root().native(), project.manifest, project.lock});
}

} // namespace

std::optional<Plan> Plan::load(const Project& project, const Cache& cache) {
    const std::optional<Records> records = Records::load(plan_file(project, cache));
    if (!records) {
        return std::nullopt;
    }
    Plan plan{Environment::from(*records), {}, records->one("glibc")};
    for (const auto& [name, member] : lists) {
        plan.job.*member = records->all(name);
    }
    plan.job.isolation = parse_isolation(records->one("isolation"));
    return plan.environment.is_intact() ? std::optional(std::move(plan)) : std::nullopt;
}

void Plan::store(const Project& project, const Cache& cache) const {
    Records records;
    environment.add_to(records);
    for (const auto& [name, member] : lists) {
        records.add_each(name, job.*member);
    }
    records.add("isolation", name_of(job.isolation));
    records.add("glibc", glibc);
    records.store(plan_file(project, cache));
}

} // namespace envrun
