#include "support/parallel.hpp"

#include "support/interrupt.hpp"

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace envrun {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t threads) {
    std::atomic<std::size_t> next = 0;
    std::once_flag failed;
    std::exception_ptr failure;
    const auto take_work = [&] {
        try {
            for (std::size_t index = 0; (index = next++) < count;) {
                stop_if_interrupted();
                work(index);
            }
        } catch (...) {
            next = count;
            std::call_once(failed, [&] { failure = std::current_exception(); });
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (std::size_t i = 1; i < std::min(threads, count); ++i) {
            helpers.emplace_back(take_work);
        }
        take_work();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace envrun
