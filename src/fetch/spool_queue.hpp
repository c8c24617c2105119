#pragma once

#include "support/files.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace envrun {

class SpoolQueue;

// A part of a file that one thread fills while another reads behind it.
class Spool {
public:
    // The bytes begin at `start`.
    Spool(SpoolQueue& queue, const File& file, std::uint64_t start) : queue_(queue), file_(file), start_(start) {}

    void extend_to(std::uint64_t length);
    // No more will come, whether or not that is all.
    void finish();

    // Waits for more bytes, and returns their number: 0 at the end. Throws once the queue has failed.
    std::size_t read(std::span<char> into);
    // Of what has been read already.
    [[nodiscard]] std::size_t read_again(std::uint64_t offset, std::span<char> into) const;
    [[nodiscard]] std::uint64_t bytes_read() const { return read_; }
    // Waits until no more will come.
    std::uint64_t whole_length();
    // Waits until the other readers leave room for a decompressor's large window, which it then holds to its end.
    void claim_memory(std::uint64_t bytes);

private:
    friend class SpoolQueue;
    void lend_core_until(const std::function<bool()>& can_go_on, std::condition_variable& changed,
                         std::unique_lock<std::mutex>& lock);

    SpoolQueue& queue_;
    const File& file_;
    std::uint64_t start_;
    bool is_filling_ = true;
    bool is_done_ = false;
    std::uint64_t written_ = 0;
    std::uint64_t read_ = 0;
    std::uint64_t memory_ = 0;
    bool is_taken_ = false;
};

// Hands spools to reader threads, lowest index first. No more readers work at once than there are cores, so
// the largest archive keeps a core to itself; one that waits for the network or for memory lends its core to another.
class SpoolQueue {
public:
    struct Status {
        std::uint64_t read = 0;
        bool is_done = false;
    };

    SpoolQueue(std::size_t count, std::size_t cores) : spools_(count), cores_(cores) {}

    Spool& add(std::size_t index, const File& file, std::uint64_t start);
    // For one that will not be added.
    void pass_over();
    // For reader threads. Returns when every spool has been taken, or after a failure.
    void serve(const std::function<void(std::size_t index, Spool&)>& read_whole);

    // Only the first failure is kept.
    void fail(std::exception_ptr failure);
    void rethrow_failure() const;

    [[nodiscard]] bool is_over() const;
    // Added, and not yet taken.
    [[nodiscard]] std::size_t waiting() const;
    [[nodiscard]] std::vector<Status> statuses() const;
    void wait_a_moment();

private:
    friend class Spool;
    [[nodiscard]] std::optional<std::size_t> next_to_read() const;

    std::vector<std::unique_ptr<Spool>> spools_;
    std::size_t cores_;
    std::size_t added_ = 0;
    std::size_t taken_ = 0;
    std::size_t finished_ = 0;
    std::size_t working_ = 0;
    std::uint64_t memory_ = 0;
    std::exception_ptr failure_;
    mutable std::mutex mutex_;
    std::condition_variable work_changed_;
    std::condition_variable bytes_arrived_;
};

} // namespace envrun
