#pragma once

#include "support/files.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>

namespace envrun {

class SpoolQueue;

// A file that one thread appends to while another reads behind it.
class Spool {
public:
    enum class State { filling, complete };

    Spool(SpoolQueue& queue, File file, State state);

    void append(std::string_view bytes);
    void finish();
    [[nodiscard]] std::uint64_t bytes_written() const { return written_; }

    // Waits for more bytes, and returns their number: 0 at the end. Throws once the queue has failed.
    std::size_t read(std::span<char> into);
    [[nodiscard]] const File& file() const { return *file_; }
    [[nodiscard]] std::uint64_t bytes_read() const { return read_; }

private:
    friend class SpoolQueue;

    SpoolQueue& queue_;
    std::optional<File> file_;
    State state_;
    std::uint64_t written_;
    std::uint64_t read_ = 0;
    bool is_taken_ = false;
};

// Hands spools to reader threads, lowest index first. No more readers work at once than there are cores, so
// the largest archive keeps a core to itself; one that waits for the network lends its core to another.
class SpoolQueue {
public:
    struct Status {
        std::uint64_t written = 0;
        std::uint64_t read = 0;
        bool is_under_way = false;
    };

    SpoolQueue(std::size_t count, std::size_t cores) : spools_(count), cores_(cores) {}

    Spool& add(std::size_t index, File file, Spool::State state);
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
    std::exception_ptr failure_;
    mutable std::mutex mutex_;
    std::condition_variable work_changed_;
    std::condition_variable bytes_arrived_;
};

} // namespace envrun
