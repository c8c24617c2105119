#include "support/interrupt.hpp"

#include "support/error.hpp"

#include <atomic>
#include <csignal>

namespace envrun {
namespace {

constexpr int handled_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
std::atomic<int> received{0};

void remember(int signal) {
    // A peer that closes its connection is a failed download, not the end of envrun.
    if (signal != SIGPIPE) {
        received = signal;
    }
}

// A signal that was inherited as ignored, as under nohup, stays ignored for the job too.
void handle_with(void (*handler)(int)) {
    for (const int signal : handled_signals) {
        if (std::signal(signal, handler) == SIG_IGN) {
            (void)std::signal(signal, SIG_IGN);
        }
    }
}

} // namespace

InterruptScope::InterruptScope() { handle_with(remember); }

InterruptScope::~InterruptScope() {
    handle_with(SIG_DFL);
    if (received != 0) {
        (void)std::raise(received);
    }
}

void stop_if_interrupted() {
    if (received != 0) {
        throw Error("interrupted");
    }
}

} // namespace envrun
