#include "fetch/spool_queue.hpp"

#include "support/error.hpp"

namespace envrun {
namespace {

// Waking a reader for less would cost more than it gains.
constexpr std::uint64_t wake_every_bytes = 1024UL * 1024;
// The window of zstd's highest level, with which many of the largest packages are made.
constexpr std::uint64_t memory_for_windows = 128U << 20U;

} // namespace

void Spool::extend_to(std::uint64_t length) {
    const std::lock_guard lock(queue_.mutex_);
    if (length / wake_every_bytes != written_ / wake_every_bytes) {
        queue_.bytes_arrived_.notify_all();
    }
    written_ = length;
}

void Spool::finish() {
    const std::lock_guard lock(queue_.mutex_);
    is_filling_ = false;
    queue_.bytes_arrived_.notify_all();
    queue_.work_changed_.notify_all();
}

void Spool::lend_core_until(const std::function<bool()>& can_go_on, std::condition_variable& changed,
                            std::unique_lock<std::mutex>& lock) {
    if (!can_go_on()) {
        --queue_.working_;
        queue_.work_changed_.notify_all();
        changed.wait(lock, [&] { return can_go_on() || queue_.failure_; });
        ++queue_.working_;
    }
    if (queue_.failure_) {
        throw Error("stopped");
    }
}

void Spool::claim_memory(std::uint64_t bytes) {
    std::unique_lock lock(queue_.mutex_);
    if (memory_ == 0) {
        lend_core_until([&] { return queue_.memory_ == 0 || queue_.memory_ + bytes <= memory_for_windows; },
                        queue_.work_changed_, lock);
        queue_.memory_ += memory_ = bytes;
    }
}

std::uint64_t Spool::whole_length() {
    std::unique_lock lock(queue_.mutex_);
    lend_core_until([&] { return !is_filling_; }, queue_.bytes_arrived_, lock);
    return written_;
}

std::size_t Spool::read(std::span<char> into) {
    std::unique_lock lock(queue_.mutex_);
    lend_core_until([&] { return read_ < written_ || !is_filling_; }, queue_.bytes_arrived_, lock);
    const std::size_t wanted = std::min<std::uint64_t>(into.size(), written_ - read_);
    lock.unlock();
    const std::size_t length = file_.read_at(start_ + read_, into.first(wanted));
    lock.lock();
    read_ += length;
    return length;
}

std::size_t Spool::read_again(std::uint64_t offset, std::span<char> into) const {
    return file_.read_at(start_ + offset,
                         into.first(std::min<std::uint64_t>(into.size(), read_ - std::min(offset, read_))));
}

Spool& SpoolQueue::add(std::size_t index, const File& file, std::uint64_t start) {
    const std::lock_guard lock(mutex_);
    spools_[index] = std::make_unique<Spool>(*this, file, start);
    ++added_;
    work_changed_.notify_all();
    return *spools_[index];
}

void SpoolQueue::pass_over() {
    const std::lock_guard lock(mutex_);
    ++added_;
    ++taken_;
    ++finished_;
    work_changed_.notify_all();
}

std::optional<std::size_t> SpoolQueue::next_to_read() const {
    // Threads beyond the cores are kept for spools that are complete, or a slow network would idle them all.
    std::size_t filling = 0;
    for (std::size_t i = 0; i < spools_.size() && working_ < cores_; ++i) {
        const Spool* spool = spools_[i].get();
        if (spool == nullptr || spool->is_done_) {
            continue;
        }
        const bool is_filling = spool->is_filling_;
        if (!spool->is_taken_ && (!is_filling || filling < cores_)) {
            return i;
        }
        filling += is_filling ? 1 : 0;
    }
    return std::nullopt;
}

void SpoolQueue::serve(const std::function<void(std::size_t, Spool&)>& read_whole) {
    std::unique_lock lock(mutex_);
    while (!failure_ && taken_ < spools_.size()) {
        const std::optional<std::size_t> index = next_to_read();
        if (!index) {
            work_changed_.wait(lock);
            continue;
        }
        Spool& spool = *spools_[*index];
        spool.is_taken_ = true;
        ++taken_;
        ++working_;
        lock.unlock();
        read_whole(*index, spool);
        lock.lock();
        spool.is_done_ = true;
        memory_ -= spool.memory_;
        --working_;
        ++finished_;
        work_changed_.notify_all();
    }
}

void SpoolQueue::fail(std::exception_ptr failure) {
    const std::lock_guard lock(mutex_);
    if (!failure_) {
        failure_ = std::move(failure);
    }
    work_changed_.notify_all();
    bytes_arrived_.notify_all();
}

void SpoolQueue::rethrow_failure() const {
    const std::lock_guard lock(mutex_);
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

bool SpoolQueue::is_over() const {
    const std::lock_guard lock(mutex_);
    return failure_ || finished_ == spools_.size();
}

std::size_t SpoolQueue::waiting() const {
    const std::lock_guard lock(mutex_);
    return added_ - taken_;
}

std::vector<SpoolQueue::Status> SpoolQueue::statuses() const {
    const std::lock_guard lock(mutex_);
    std::vector<Status> statuses;
    for (const std::unique_ptr<Spool>& spool : spools_) {
        statuses.push_back(spool ? Status{spool->read_, spool->is_done_} : Status{});
    }
    return statuses;
}

void SpoolQueue::wait_a_moment() {
    std::unique_lock lock(mutex_);
    if (!failure_ && finished_ < spools_.size()) {
        work_changed_.wait_for(lock, std::chrono::milliseconds(50));
    }
}

} // namespace envrun
