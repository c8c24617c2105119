#include "fetch/bundles.hpp"

#include "fetch/address.hpp"
#include "fetch/round.hpp"
#include "fetch/tree_record.hpp"
#include "fetch/unpacking.hpp"
#include "support/error.hpp"
#include "support/storage.hpp"

#include <fmt/format.h>
#include <utility>

namespace envrun {
namespace {

// A bundle with the addresses that are left for it.
struct Pending {
    BundleSource source;
    // A server may have changed the file between two parts of it, which one more try from the start mends.
    bool has_started_over = false;
    Strings failures{};
};

[[noreturn]] void give_up(const Pending& pending, const Attempt& last) {
    const BundleSource& source = pending.source;
    const bool is_wrong = last.result == Attempt::Result::wrong || last.result == Attempt::Result::wrong_when_pieced;
    Strings causes{last.failure};
    causes.insert(causes.end(), pending.failures.begin(), pending.failures.end());
    throw Error(fmt::format("cannot fetch {} from {}", source.name, displayed(last.address)), join(causes, "; "),
                source.offset ? "the pack is damaged: copy it again"
                : is_wrong
                    ? "try again; if it happens again, the mirror's copy is damaged or is not the file that was locked"
                    : fmt::format("check the network and {}; if the file was withdrawn, run `envrun lock --update {}`",
                                  source.is_conda_package ? "ENVRUN_CONDA_MIRROR" : "the address", source.name))
        .of_kind(Error::Kind::unserved);
}

// Returns whether there is more to try.
bool move_on(Pending& bundle, const Attempt& attempt, Reporter& reporter) {
    using enum Attempt::Result;
    const bool starts_over = attempt.result == wrong_when_pieced && !std::exchange(bundle.has_started_over, true);
    if (starts_over || (attempt.is_last_resort && attempt.result == not_made && !bundle.source.is_optional)) {
        return true;
    }
    if (attempt.is_last_resort && !bundle.source.is_optional) {
        give_up(bundle, attempt);
    }
    if (!attempt.failure.empty()) {
        bundle.failures.push_back(fmt::format("from {}, {}", displayed(attempt.address), attempt.failure));
    }
    if (attempt.is_last_resort && attempt.result != absent && attempt.result != not_made) {
        reporter.note(fmt::format("cannot fetch {} {}", bundle.source.name, bundle.failures.back()));
    }
    bundle.source.addresses.erase(bundle.source.addresses.begin());
    return !attempt.is_last_resort;
}

void take_in_rounds(std::vector<Pending> pending, const Network& network) {
    while (!pending.empty()) {
        std::vector<Attempt> attempts;
        std::ranges::transform(pending, std::back_inserter(attempts), [](const Pending& bundle) {
            return Attempt{&bundle.source, bundle.source.addresses.front(), bundle.source.addresses.size() == 1};
        });
        run_round(attempts, network);
        std::vector<Pending> left;
        for (std::size_t i = 0; i < attempts.size(); ++i) {
            if (attempts[i].result != Attempt::Result::fetched && move_on(pending[i], attempts[i], network.reporter)) {
                left.push_back(pending[i]);
            }
        }
        pending = std::move(left);
    }
}

// Unpacked, a bundle is at least as large, and most are two or three times so.
void check_space(const std::vector<BundleSource>& sources, const Cache& cache) {
    std::uint64_t total = 0;
    for (const BundleSource& source : sources) {
        total += source.size;
    }
    if (const std::uint64_t free = free_space(cache.root()); free < total) {
        throw Error("there is not enough space for " + count_of(sources.size(), "bundle"),
                    fmt::format("they take {} even when packed, and {} has {} free", human_size(total),
                                cache.root().parent_path().string(), human_size(free)),
                    full_disk_hint);
    }
}

} // namespace

Path bundle_folder(const Cache& cache, const std::string& sha256) {
    for (const Cache& shared : cache.shared()) {
        if (Path folder = shared.bundles() / sha256; !path_exists(cache.bundles() / sha256) && path_exists(folder)) {
            return folder;
        }
    }
    return cache.bundles() / sha256;
}

Strings bundle_files(const Path& folder) {
    const std::optional<TreeRecord> record = TreeRecord::load(folder);
    if (!record) {
        throw Error("cannot read " + (folder / TreeRecord::file_name).string());
    }
    Strings names;
    std::ranges::transform(record->files, std::back_inserter(names), &RecordedFile::name);
    return names;
}

void add_local_bundles(const std::vector<BundleSource>& sources, const Network& network) {
    std::vector<Pending> pending;
    std::ranges::transform(sources, std::back_inserter(pending),
                           [](const BundleSource& source) { return Pending{source}; });
    take_in_rounds(std::move(pending), network);
}

void fetch_bundles(std::vector<BundleSource> sources, const Network& network) {
    std::uint64_t total = 0;
    for (BundleSource& source : sources) {
        total += source.size;
        std::erase_if(source.addresses,
                      [&](const std::string& address) { return network.offline && !local_path_of(address); });
        if (source.addresses.empty()) {
            throw Error("cannot fetch " + source.name, "it is not in the cache, and envrun is offline",
                        "run `envrun fetch` where there is a network, or drop --offline and ENVRUN_OFFLINE");
        }
    }
    if (sources.empty()) {
        return;
    }
    check_space(sources, network.cache);
    const bool is_sized = std::ranges::none_of(sources, [](const BundleSource& source) { return source.size == 0; });
    network.reporter.note(fmt::format("fetching {}{}", count_of(sources.size(), "bundle"),
                                      is_sized ? " (" + human_size(total) + ")" : ""));
    // The largest takes longest, so it starts first.
    std::ranges::stable_sort(sources, std::greater{}, &BundleSource::size);
    std::vector<Pending> pending;
    for (BundleSource& source : sources) {
        if (const std::string& last = source.addresses.back(); !contains(last, "://") && is_folder(last)) {
            add_folder(source, last, network.cache);
        } else {
            pending.push_back({std::move(source)});
        }
    }
    take_in_rounds(std::move(pending), network);
}

} // namespace envrun
