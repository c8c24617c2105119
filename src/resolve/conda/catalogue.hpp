#pragma once

#include "manifests/lock.hpp"
#include "manifests/match_spec.hpp"
#include "resolve/conda/index_download.hpp"

namespace envrun {

// One file in a channel.
struct Candidate {
    [[nodiscard]] bool satisfies(const MatchSpec& spec) const;
    [[nodiscard]] bool satisfies_but_for_version(const MatchSpec& spec) const;

    LockedBundle bundle;
    const Version* version = nullptr;
    std::string build;
    std::uint64_t build_number = 0;
    std::uint64_t timestamp = 0;
    // When the channel took it in, if it says so; else when it was built.
    std::uint64_t published = 0;
    std::size_t tracked_features = 0;
    Strings depends;
    Strings constrains;
};

// The packages that a solve may choose from, read from the indexes as they are asked for.
class Catalogue {
public:
    explicit Catalogue(std::vector<ChannelIndex> indexes) : indexes_(std::move(indexes)) {}

    // A name otherwise comes from the first channel that has it, and from no other. Call it first.
    void choose_channel(const MatchSpec& wanted) { with_chosen_channels_.emplace(wanted.name(), wanted); }
    // A property of the target machine, such as __glibc.
    void set_virtual(const std::string& name, const std::string& version, const std::string& build = "0");

    // Leaves out what was published from this time on, but for `exempt` and all that they may depend on. Call it next.
    void set_cutoff(std::uint64_t milliseconds, Strings exempt);

    // The best first, in conda's order.
    const std::vector<Candidate>& candidates(const std::string& name);
    [[nodiscard]] Strings names() const;

private:
    const Version* intern_version(std::string_view text);
    void read_records(const std::string& name, const ChannelIndex& source, std::vector<Candidate>& into);

    std::vector<ChannelIndex> indexes_;
    std::uint64_t cutoff_ = UINT64_MAX;
    std::multimap<std::string, MatchSpec> with_chosen_channels_;
    std::unordered_map<std::string, std::optional<Version>> versions_;
    std::unordered_map<std::string, std::vector<Candidate>> candidates_;
};

} // namespace envrun
