#include "resolve/conda/index_download.hpp"

#include "fetch/address.hpp"
#include "fetch/archive_reader.hpp"
#include "fetch/transfers.hpp"
#include "support/error.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"
#include "support/records.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view index_names[] = {"repodata.json.zst", "repodata.json"};
// The version of an empty index that stands for one which the server lacks, so that offline that is known.
constexpr const char* absent_version = "absent";
constexpr std::size_t largest_index = 1'000'000'000;
constexpr const char* address_hint = "check the channel's name, the network and ENVRUN_CONDA_MIRROR";

// One folder of one channel, on its way to an Index.
class Refresh {
public:
    Refresh(std::string channel, std::string subdir, const std::string& channel_address, bool is_last_resort,
            const Cache& cache)
        : channel_(std::move(channel)), subdir_(std::move(subdir)), address_(channel_address + "/" + subdir_),
          file_(cache.indexes() / key_of({address_})), index_(Index::load(file_)), is_last_resort_(is_last_resort) {}

    void begin(Transfers& transfers, bool offline) {
        if (const std::optional<Path> folder = local_path_of(address_)) {
            read_folder(*folder);
        } else if (!offline) {
            request(transfers, 0);
        } else if (!index_) {
            throw failure(Error("its index is not in the cache, and envrun is offline"));
        } else if (index_->version() == absent_version) {
            index_.reset();
            absence_ = "the server had none when it was last asked";
        }
    }

    void convert() {
        if (body_) {
            // Windows cannot replace a file that is mapped.
            index_.reset();
            try {
                Index::store(file_, is_compressed_ ? decompress_zstd(*body_, largest_index) : *std::move(body_),
                             version_);
            } catch (const Error& error) {
                throw failure(error);
            }
            index_ = Index::load(file_);
        }
    }

    [[nodiscard]] Progress progress() const { return {channel_ + "/" + subdir_, body_ ? body_->size() : 0, length_}; }
    [[nodiscard]] bool is_absent() const { return !index_; }
    [[nodiscard]] bool is_forbidden() const { return is_forbidden_; }
    [[nodiscard]] Error absence() const { return failure(Error(absence_)); }
    ChannelIndex take() {
        std::string base;
        try {
            base = index_->base_url();
        } catch (const Error& error) {
            throw failure(error);
        }
        return {channel_, subdir_, *std::move(index_), base.empty() ? "" : resolved_address(address_ + "/", base)};
    }

private:
    [[nodiscard]] Error failure(const Error& cause) const {
        return cause.within(fmt::format("cannot read the index of {} at {}", channel_, displayed(address_)),
                            address_hint);
    }

    // A stored version is the name of the file that it came from, then what identifies that file's content.
    [[nodiscard]] std::string stored_version_of(std::string_view name) const {
        std::string_view version = index_ ? index_->version() : "";
        return std::string(take_field(version, ' ') == name ? version : "");
    }

    void expect(std::string_view name, const std::string& version) {
        is_compressed_ = name.ends_with(".zst");
        version_ = fmt::format("{} {}", name, version);
    }

    // A 403 may be a proxy's or an old token's, so what was fetched before stays for use offline.
    void note_absence(bool is_certain) {
        const bool stays = index_ && (!is_certain || index_->version() == absent_version);
        index_.reset();
        if (!stays) {
            Index::store(file_, "", absent_version);
        }
    }

    void read_folder(const Path& folder) {
        for (const std::string_view name : index_names) {
            if (const std::string stamp = file_stamp(folder / name); !stamp.empty()) {
                if (stamp != stored_version_of(name)) {
                    expect(name, stamp);
                    body_ = File::open(folder / name).read_all(largest_index);
                }
                return;
            }
        }
        index_.reset();
        absence_ = path_exists(folder) ? "there is no repodata.json" : "there is no such folder";
    }

    void request(Transfers& transfers, std::size_t attempt) {
        const std::string_view name = index_names[attempt];
        const auto limited = [](std::uint64_t size) {
            return size > largest_index ? "it is larger than the limit of " + human_size(largest_index) : "";
        };
        const auto begin = [this, limited](const BodyStart& start) {
            body_.emplace().reserve(start.length > largest_index ? 0 : start.length);
            prefer_large_pages(body_->data(), body_->capacity());
            return limited(length_ = start.length);
        };
        const auto receive = [this, limited](std::string_view bytes) { return limited(body_->append(bytes).size()); };
        const auto finish = [this, &transfers, attempt, name](const Response& response) {
            if (!response.failure.empty() || response.is_not_modified()) {
                body_.reset();
            }
            // Not every server says 404 of a kind of file that it does not know.
            constexpr long refusals[] = {400, 401, 405, 406, 501};
            if ((response.is_absent() || has(refusals, response.status)) && attempt + 1 < std::size(index_names)) {
                request(transfers, attempt + 1);
            } else if (response.is_absent()) {
                note_absence(response.status != 403);
                absence_ = response.failure;
                is_forbidden_ = response.status == 403;
            } else if (!response.failure.empty()) {
                throw failure(Error(response.failure));
            } else if (!response.is_not_modified() || !index_) {
                expect(name, response.condition);
                body_ = std::move(body_).value_or("");
            }
        };
        transfers.start({fmt::format("{}/{}", address_, name),
                         Transfer::Kind::index,
                         begin,
                         receive,
                         finish,
                         stored_version_of(name),
                         {},
                         is_last_resort_});
    }

    std::string channel_;
    std::string subdir_;
    std::string address_;
    Path file_;
    std::optional<Index> index_;
    bool is_last_resort_;
    std::string absence_;
    bool is_forbidden_ = false;
    std::optional<std::string> body_;
    std::uint64_t length_ = 0;
    bool is_compressed_ = false;
    std::string version_;
};

void download(std::vector<Refresh>& refreshes, const Network& network) {
    Transfers transfers(network.variables);
    for (Refresh& refresh : refreshes) {
        refresh.begin(transfers, network.offline);
    }
    while (transfers.active() > 0) {
        transfers.step();
        Progress whole{"indexes", 0, 0};
        for (const Refresh& refresh : refreshes) {
            whole.done += refresh.progress().done;
            whole.total += refresh.progress().total;
        }
        network.reporter.show({whole});
    }
    network.reporter.show({});
}

// Its folder for the platform, and then noarch.
std::vector<Refresh> refresh_channel(const std::string& channel, const std::string& address, bool is_last_resort,
                                     std::string_view platform, const Network& network) {
    std::vector<Refresh> refreshes;
    for (const std::string_view subdir : {platform, std::string_view("noarch")}) {
        refreshes.emplace_back(channel, std::string(subdir), address, is_last_resort, network.cache);
    }
    download(refreshes, network);
    parallel_for(refreshes.size(), [&](std::size_t i) { refreshes[i].convert(); });
    return refreshes;
}

// A channel may lack one of its two folders, but so may a mirror that has only a part of it.
std::vector<Refresh> refresh_from_best_mirror(const std::string& channel, const Strings& mirrors,
                                              std::string_view platform, const Network& network) {
    std::vector<Refresh> partial;
    for (const std::string& mirror : mirrors) {
        const bool is_last = &mirror == &mirrors.back();
        try {
            std::vector<Refresh> refreshes = refresh_channel(channel, mirror, is_last, platform, network);
            const auto absent = std::ranges::count_if(refreshes, &Refresh::is_absent);
            if (absent == 0) {
                return refreshes;
            }
            if (absent == 2) {
                throw refreshes.front().absence();
            }
            if (partial.empty() || (partial.front().is_absent() && !refreshes.front().is_absent())) {
                partial = std::move(refreshes);
            }
        } catch (const Error& error) {
            if (is_last && partial.empty()) {
                throw;
            }
            network.reporter.note(fmt::format("{}: {}; {}", error.what(), error.cause(),
                                              is_last ? "going on with an earlier mirror" : "trying the next mirror"));
        }
    }
    return partial;
}

void add_indexes(std::vector<Refresh> refreshes, const Network& network, std::vector<ChannelIndex>& indexes) {
    for (Refresh& refresh : refreshes) {
        if (!refresh.is_absent()) {
            indexes.push_back(refresh.take());
        } else if (refresh.is_forbidden()) {
            network.reporter.note(fmt::format("{}: {}; going on as if it had no packages", refresh.absence().what(),
                                              refresh.absence().cause()));
        }
    }
}

void mention_base_channel(const ChannelIndex& source, const Strings& channels, Strings& told, Reporter& reporter) {
    const std::string reference = source.index.base_channel();
    const std::string base = (Path(source.channel) / reference).lexically_normal().generic_string();
    const auto is_base = [&](const std::string& channel) { return words(channel, "/") == words(base, "/"); };
    if (!reference.empty() && !has(told, source.channel) &&
        std::none_of(channels.begin(), std::ranges::find(channels, source.channel), is_base)) {
        told.push_back(source.channel);
        reporter.note(
            fmt::format("{} says that it builds on the channel at {}, which `channels` does not list before it",
                        source.channel, reference));
    }
}

} // namespace

std::vector<ChannelIndex> load_indexes(const Strings& channels, std::string_view platform, ChannelAddresses& addresses,
                                       const Network& network) {
    std::vector<ChannelIndex> indexes;
    for (const std::string& channel : channels) {
        add_indexes(refresh_from_best_mirror(channel, addresses.addresses_of(channel), platform, network), network,
                    indexes);
    }
    Strings told;
    for (const ChannelIndex& index : indexes) {
        mention_base_channel(index, channels, told, network.reporter);
    }
    return indexes;
}

} // namespace envrun
