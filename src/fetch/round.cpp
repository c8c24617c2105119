#include "fetch/round.hpp"

#include "fetch/address.hpp"
#include "fetch/download.hpp"
#include "fetch/unpacking.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"

#include <set>
#include <thread>

namespace envrun {
namespace {

constexpr std::size_t most_connections = 12;
// Each holds two file descriptors.
constexpr std::size_t most_waiting = 64;
// Each may hold a window of 8 MB without asking.
constexpr std::size_t most_unpackers = 8;

class Round {
public:
    Round(std::vector<Attempt>& attempts, const Network& network)
        : attempts_(attempts), network_(network), slots_(attempts.size()), transfers_(network.variables),
          queue_(attempts.size(), usable_cores()) {}

    void run() {
        std::vector<std::jthread> workers;
        try {
            for (std::size_t i = 0; i < std::min({usable_cores() + 1, most_unpackers, attempts_.size()}); ++i) {
                workers.emplace_back([this] { unpack_all(); });
            }
            download_all();
        } catch (...) {
            queue_.fail(std::current_exception());
        }
        workers.clear();
        network_.reporter.show({});
        queue_.rethrow_failure();
    }

private:
    // The downloading thread's until its spool is finished, and then the unpacking thread's.
    struct Slot {
        std::optional<File> local_file;
        std::unique_ptr<Download> download;
        Spool* spool = nullptr;
        std::uint64_t size = 0;
        std::uint64_t held = 0;
    };

    void download_all() {
        for (std::size_t next = 0; !queue_.is_over();) {
            for (const std::size_t index : filling_) {
                while (transfers_.active() < most_connections && slots_[index].download->start_a_transfer(transfers_)) {
                }
            }
            while (next < attempts_.size() && transfers_.active() < most_connections &&
                   queue_.waiting() < most_waiting) {
                begin(next++);
            }
            if (transfers_.active() > 0) {
                transfers_.step();
            } else if (filling_.empty()) {
                queue_.wait_a_moment();
                stop_if_interrupted();
            }
            std::erase_if(filling_, [&](std::size_t index) { return pass_on(index); });
            show_progress();
        }
    }

    void begin(std::size_t index) {
        Attempt& attempt = attempts_[index];
        Slot& slot = slots_[index];
        const std::optional<Path> path = local_path_of(attempt.address);
        slot.size = attempt.source->size;
        if (path && (slot.local_file = File::open_if_present(*path))) {
            slot.size = slot.held = attempt.source->offset ? attempt.source->size : slot.local_file->size();
            Spool& spool = queue_.add(index, *slot.local_file, attempt.source->offset.value_or(0));
            spool.extend_to(slot.size);
            spool.finish();
        } else if (path) {
            attempt.result = Attempt::Result::absent;
            attempt.failure = "there is no such file";
            queue_.pass_over();
        } else if (failed_servers_.contains(origin_of(attempt.address))) {
            queue_.pass_over();
        } else {
            slot.download =
                std::make_unique<Download>(*attempt.source, attempt.address, attempt.is_last_resort, network_.cache);
            slot.download->start_a_transfer(transfers_);
            slot.spool = &queue_.add(index, slot.download->partial().file(), PartialFile::table_size);
            filling_.push_back(index);
        }
    }

    // Lets the reader have what has come. Returns whether that is the end.
    bool pass_on(std::size_t index) {
        Slot& slot = slots_[index];
        const Download& download = *slot.download;
        slot.size = download.partial().size();
        slot.held = download.partial().bytes_held();
        slot.spool->extend_to(download.partial().unbroken_length());
        if (!download.is_over()) {
            return false;
        }
        if (const std::optional<Response>& failure = download.failure()) {
            Attempt& attempt = attempts_[index];
            const bool is_wrong_file = failure->is_declined || failure->status == 416;
            attempt.result = failure->is_absent() ? Attempt::Result::absent
                             : is_wrong_file      ? wrong(download)
                                                  : Attempt::Result::unreachable;
            attempt.failure = failure->failure;
            if (attempt.result == Attempt::Result::unreachable) {
                failed_servers_.insert(origin_of(attempt.address));
            }
        }
        slot.spool->finish();
        return true;
    }

    static Attempt::Result wrong(const Download& download) {
        return download.is_pieced() ? Attempt::Result::wrong_when_pieced : Attempt::Result::wrong;
    }

    void unpack(Attempt& attempt, Slot& slot, Spool& spool) {
        const std::string mismatch = verify_and_unpack(*attempt.source, spool, network_.cache);
        if (mismatch.empty()) {
            attempt.result = Attempt::Result::fetched;
        } else if (attempt.result == Attempt::Result::not_made) {
            attempt.result = slot.download ? wrong(*slot.download) : Attempt::Result::wrong;
            attempt.failure = mismatch;
        }
        // What a failing server did send is kept, for another mirror or the next run to go on from.
        const bool is_worth_keeping =
            (attempt.result == Attempt::Result::unreachable || attempt.result == Attempt::Result::absent) &&
            slot.held > 0;
        if (slot.download && !is_worth_keeping) {
            slot.download->partial().discard();
        }
        slot.download.reset();
        slot.local_file.reset();
    }

    void unpack_all() {
        try {
            queue_.serve([&](std::size_t index, Spool& spool) {
                try {
                    unpack(attempts_[index], slots_[index], spool);
                } catch (const Error& error) {
                    throw error.within("cannot unpack " + attempts_[index].source->name);
                }
            });
        } catch (...) {
            queue_.fail(std::current_exception());
        }
    }

    void show_progress() {
        const auto now = std::chrono::steady_clock::now();
        if (now - last_shown_ < std::chrono::milliseconds(100)) {
            return;
        }
        last_shown_ = now;
        std::vector<Progress> bars{{count_of(attempts_.size(), "bundle"), 0, 0}};
        const std::vector<SpoolQueue::Status> statuses = queue_.statuses();
        for (std::size_t i = 0; i < attempts_.size(); ++i) {
            const std::uint64_t size = std::max(slots_[i].size, attempts_[i].source->size);
            const std::uint64_t done = std::min((slots_[i].held + statuses[i].read) / 2, size);
            bars.front().done += done;
            bars.front().total += size;
            if (!statuses[i].is_done && (statuses[i].read > 0 || has(filling_, i))) {
                bars.push_back({attempts_[i].source->name, done, size});
            }
        }
        network_.reporter.show(bars);
    }

    std::vector<Attempt>& attempts_;
    const Network& network_;
    std::vector<Slot> slots_;
    Transfers transfers_;
    SpoolQueue queue_;
    std::vector<std::size_t> filling_;
    std::set<std::string> failed_servers_;
    std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

} // namespace

void run_round(std::vector<Attempt>& attempts, const Network& network) { Round(attempts, network).run(); }

} // namespace envrun
