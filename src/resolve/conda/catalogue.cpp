#include "resolve/conda/catalogue.hpp"

#include "support/error.hpp"
#include "support/json.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

bool is_better(const Candidate& left, const Candidate& right) {
    if (left.tracked_features != right.tracked_features) {
        return left.tracked_features < right.tracked_features;
    }
    if (left.version != right.version && *left.version != *right.version) {
        return *left.version > *right.version;
    }
    const auto rest = [](const Candidate& candidate) {
        return std::tuple(candidate.build_number, candidate.bundle.path.ends_with(".conda"), candidate.timestamp,
                          std::string_view(candidate.bundle.path));
    };
    return rest(left) > rest(right);
}

// Old records count seconds, new ones milliseconds.
std::uint64_t in_milliseconds(std::uint64_t timestamp) {
    constexpr std::uint64_t year_9999 = 253'402'300'799;
    return timestamp > year_9999 ? timestamp : timestamp * 1000;
}

// So that a name can be told without parsing the rest.
Strings tidied(Strings requirements) {
    for (std::string& text : requirements) {
        const std::string_view name = package_name_in(trim(text));
        if (text.starts_with(' ') || std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; })) {
            const auto at = static_cast<std::size_t>(name.data() - text.data());
            text = std::string(trim(text.replace(at, name.size(), lower_case(name))));
        }
    }
    return requirements;
}

} // namespace

bool Candidate::satisfies(const MatchSpec& spec) const {
    return spec.versions().contains(*version) && satisfies_but_for_version(spec);
}

bool Candidate::satisfies_but_for_version(const MatchSpec& spec) const {
    return spec.matches_build(build, build_number) && spec.matches_subdir(folder_of(bundle.path)) &&
           (bundle.source.empty() || spec.matches_channel(bundle.source));
}

const Version* Catalogue::intern_version(std::string_view text) {
    const auto [entry, is_new] = versions_.try_emplace(std::string(text));
    try {
        return is_new ? &entry->second.emplace(text) : entry->second ? &*entry->second : nullptr;
    } catch (const Error&) {
        return nullptr;
    }
}

void Catalogue::set_virtual(const std::string& name, const std::string& version, const std::string& build) {
    Candidate candidate;
    candidate.bundle.name = name;
    candidate.bundle.version = version;
    candidate.version = intern_version(version);
    candidate.build = build;
    candidates_[name] = {candidate};
}

void Catalogue::read_records(const std::string& name, const ChannelIndex& source, std::vector<Candidate>& into) {
    std::optional<JsonDocument> document;
    try {
        document.emplace(source.index.records_of(name));
    } catch (const Error& error) {
        throw error.within(fmt::format("cannot read the records of {} in {}/{}", name, source.channel, source.subdir));
    }
    for (const auto& [file_name, record] : document->root().members()) {
        Candidate candidate{{name, std::string(record.text("version")), source.channel,
                             source.subdir + "/" + std::string(file_name), record.number("size"),
                             lower_case(record.text("sha256")),
                             name == "python" ? std::string(record.text("python_site_packages_path")) : ""},
                            intern_version(record.text("version")),
                            std::string(record.text("build")),
                            record.number("build_number"),
                            in_milliseconds(record.number("timestamp")),
                            in_milliseconds(record.number("indexed_timestamp")),
                            words(record.text("track_features"), " ,").size() + record.items("track_features").size(),
                            tidied(record.texts("depends")),
                            tidied(record.texts("constrains"))};
        candidate.published = candidate.published > 0 ? candidate.published : candidate.timestamp;
        // A file that cannot be verified cannot be locked.
        if (candidate.version != nullptr && (record.text("name").empty() || lower_case(record.text("name")) == name) &&
            is_sha256(candidate.bundle.sha256) && candidate.bundle.size > 0 && is_package_file_name(file_name) &&
            matches_any_glob(file_name, "*.conda:*.tar.bz2")) {
            into.push_back(std::move(candidate));
        }
    }
}

void Catalogue::set_cutoff(std::uint64_t milliseconds, Strings exempt) {
    for (std::size_t i = 0; i < exempt.size(); ++i) {
        for (const Candidate& candidate : candidates(std::string(exempt[i]))) {
            for (const std::string& text : candidate.depends) {
                if (const std::string name(package_name_in(text));
                    !has(exempt, name) && !matches_any_glob(name, "__*:python:pip:pypy*:graalpy")) {
                    exempt.push_back(name);
                }
            }
        }
    }
    cutoff_ = milliseconds;
}

const std::vector<Candidate>& Catalogue::candidates(const std::string& name) {
    const auto [entry, is_new] = candidates_.try_emplace(name);
    if (is_new && !name.starts_with("__")) {
        const auto [first, last] = with_chosen_channels_.equal_range(name);
        std::string channel;
        for (const ChannelIndex& source : indexes_) {
            const bool is_allowed = std::all_of(
                first, last, [&](const auto& wanted) { return wanted.second.matches_channel(source.channel); });
            if ((channel.empty() ? is_allowed : channel == source.channel) && !source.index.records_of(name).empty()) {
                channel = source.channel;
                read_records(name, source, entry->second);
            }
        }
        std::ranges::sort(entry->second, is_better);
        const auto is_of_its_day = [&](const Candidate& candidate) { return candidate.published < cutoff_; };
        // These come with Python unasked, so later ones will do where there are no others.
        if (matches_any_glob(name, "pip:setuptools:wheel:packaging:python_abi")) {
            std::stable_partition(entry->second.begin(), entry->second.end(), is_of_its_day);
        } else {
            std::erase_if(entry->second, std::not_fn(is_of_its_day));
        }
    }
    return entry->second;
}

Strings Catalogue::names() const {
    Strings names;
    for (const ChannelIndex& source : indexes_) {
        std::ranges::move(source.index.names(), std::back_inserter(names));
    }
    std::ranges::sort(names);
    return names;
}

} // namespace envrun
