#include "fetch/transfers.hpp"

#include "fetch/address.hpp"
#include "fetch/http_request.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

#include <atomic>

namespace envrun {

namespace {

std::atomic<bool> has_timed_out = false;

void check(CURLMcode result) {
    if (result != CURLM_OK) {
        throw Error("cannot download", curl_multi_strerror(result));
    }
}

CURLM* new_multi_handle() {
    start_libcurl();
    return curl_multi_init();
}

} // namespace

using Clock = std::chrono::steady_clock;

struct Transfers::Running {
    explicit Running(Transfer given) : transfer(std::move(given)), address(transfer.address) {}

    Transfer transfer;
    // After any redirects.
    std::string address;
    int redirects = 0;
    // None while it waits for its turn.
    std::optional<HttpRequest> request;
    Retries retries;
    Clock::time_point not_before;
};

Transfers::Transfers(const Variables& variables) : variables_(variables), multi_(new_multi_handle()) {
#if LIBCURL_VERSION_NUM >= 0x081400
    // From 8.20 on it is this handle that would wait for a name lookup that hangs.
    curl_multi_setopt(multi_, CURLMOPT_QUICK_EXIT, 1L);
#endif
    // A connection for each: servers and networks limit the rate of each.
    curl_multi_setopt(multi_, CURLMOPT_PIPELINING, long{CURLPIPE_NOTHING});
}

Transfers::~Transfers() {
    for (const Running& running : running_) {
        if (running.request) {
            curl_multi_remove_handle(multi_, running.request->handle());
        }
    }
    running_.clear();
    curl_multi_cleanup(multi_);
}

std::size_t Transfers::active() const { return running_.size(); }

bool Transfers::has_abandoned_one() { return has_timed_out; }

void Transfers::start(Transfer transfer) { running_.emplace_back(std::move(transfer)); }

void Transfers::settle(std::list<Running>::iterator running, int result) {
    const HttpRequest::Outcome outcome = running->request->outcome(static_cast<CURLcode>(result), running->redirects);
    curl_multi_remove_handle(multi_, running->request->handle());
    running->request.reset();
    has_timed_out = has_timed_out || result == CURLE_OPERATION_TIMEDOUT;
    if (!outcome.redirect.empty()) {
        running->address = outcome.redirect;
        ++running->redirects;
        return;
    }
    if (outcome.has_advanced) {
        running->retries.note_progress();
    }
    if (const auto pause =
            running->retries.pause_after(outcome.failure, outcome.retry_after, running->transfer.is_last_resort)) {
        // From the start, since the address that a redirect gave may have expired.
        running->address = running->transfer.address;
        running->redirects = 0;
        auto& until =
            outcome.retry_after.count() > 0 ? paused_until_[origin_of(running->address)] : running->not_before;
        until = std::max(until, Clock::now() + *pause);
        return;
    }
    const auto finish = std::move(running->transfer.finish);
    running_.erase(running);
    finish(outcome.response);
}

void Transfers::step() {
    stop_if_interrupted();
    constexpr int wait_milliseconds = 50;
    for (Running& running : running_) {
        if (!running.request &&
            std::max(running.not_before, paused_until_[origin_of(running.address)]) <= Clock::now()) {
            check(curl_multi_add_handle(
                multi_, running.request.emplace(running.transfer, running.address, variables_).handle()));
        }
    }
    int count = 0;
    check(curl_multi_poll(multi_, nullptr, 0, wait_milliseconds, nullptr));
    const auto polled = Clock::now();
    check(curl_multi_perform(multi_, &count));
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
        settle(std::ranges::find(
                   running_, message->easy_handle,
                   [](const Running& running) { return running.request ? running.request->handle() : nullptr; }),
               message->data.result);
    }
    for (auto next = running_.begin(); next != running_.end();) {
        if (const auto running = next++; running->request && running->request->has_stalled_by(polled)) {
            settle(running, CURLE_OPERATION_TIMEDOUT);
        }
    }
}

} // namespace envrun
