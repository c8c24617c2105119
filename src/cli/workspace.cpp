#include "cli/workspace.hpp"

#include "assemble/environments.hpp"
#include "fetch/bundles.hpp"
#include "launcher/launch.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

void check_architectures(const Manifest& manifest, const Environment& environment) {
    for (const std::string& text : manifest.job.cuda_archs) {
        const std::string number = std::to_string(CudaArch::parse(text).value_or(CudaArch{}).number);
        if (environment.has_nvcc() && !has(environment.nvcc_archs, number)) {
            throw Error(fmt::format("{}: the nvcc of CUDA {} cannot compile for `{}`",
                                    manifest.place(manifest.cuda_archs_line), environment.cuda, text),
                        "it knows sm_" + join(environment.nvcc_archs, ", sm_"),
                        "choose one of those, or pin another CUDA");
        }
    }
}

} // namespace

Workspace::Workspace(Context context)
    : context_(std::move(context)),
      manifest_(parse_manifest(context_.project.manifest, context_.project.manifest_file)),
      lock_(parse_lock(context_.project.lock, context_.project.lock_file)),
      addresses_(context_.settings, context_.variables) {
    for (const std::string& name : context_.settings.unsupported) {
        context_.console.note(fmt::format("{} is set, but envrun {} does not use it", name, ENVRUN_VERSION));
    }
}

Network Workspace::network() const {
    return {context_.cache, context_.variables, context_.invocation.offline || context_.settings.offline,
            context_.console};
}

bool Workspace::update_lock(const LockOptions& options) {
    Project& project = context_.project;
    const bool is_update = options.update_all || !options.update_names.empty();
    const std::string reason = staleness(manifest_, lock_, options);
    if (reason.empty() && !is_update) {
        return false;
    }
    if (context_.invocation.locked) {
        throw Error(fmt::format("--locked forbids {} {}", project.lock.empty() ? "writing" : "changing",
                                project.lock_file.string()),
                    reason, "run `envrun lock` without it, and check the lock in");
    }
    const InterruptScope interruptible;
    context_.cache.open_for_writing();
    const FileLock turn(context_.cache.locks() / key_of({(project.folder / project.lock_file.filename()).native()}),
                        [] {});
    // Of many first runs at once, one solves and the others read its answer.
    project.read_lock();
    lock_ = parse_lock(project.lock, project.lock_file);
    Lock solved = relock(manifest_, lock_, options, addresses_, network());
    if (solved == lock_) {
        return false;
    }
    lock_ = std::move(solved);
    project.lock = format_lock(lock_);
    try {
        replace_file(fs::weakly_canonical(project.lock_file), project.lock);
    } catch (const Error& error) {
        throw Error(error.what(), error.cause(),
                    "the lock lies beside the manifest: run `envrun lock` where you can write there");
    }
    return true;
}

void Workspace::fetch(const std::vector<LockedBundle>& bundles) {
    std::vector<BundleSource> sources;
    sources.reserve(bundles.size());
    for (const LockedBundle& bundle : bundles) {
        sources.push_back(
            {bundle.name, addresses_.address_of(bundle.source) + "/" + bundle.path, bundle.size, bundle.sha256});
    }
    fetch_bundles(std::move(sources), network());
}

Plan Workspace::make_plan(bool checks_every_file) {
    if (!manifest_.platforms.empty() && !has(manifest_.platforms, this_platform)) {
        throw Error(fmt::format("{} is not for this machine", manifest_.place(0)),
                    fmt::format("`platforms` does not list {}", this_platform), "add it there");
    }
    update_lock({});
    const InterruptScope interruptible;
    const Recipe recipe(manifest_, lock_.find(this_platform)->second);
    if (checks_every_file) {
        retire_if_incomplete(recipe, context_.cache, context_.console);
    }
    check_host_glibc(inspect_loader(context_.cache), manifest_.glibc.text);
    Plan plan{
        ensure_environment(recipe, context_.cache, context_.console, [this](const auto& bundles) { fetch(bundles); }),
        manifest_.job, manifest_.glibc.text};
    check_architectures(manifest_, plan.environment);
    try {
        plan.store(context_.project, context_.cache);
    } catch (const Error& error) {
        context_.console.note(fmt::format("the next launch will be slow too: {}: {}", error.what(), error.cause()));
    }
    return plan;
}

} // namespace envrun
