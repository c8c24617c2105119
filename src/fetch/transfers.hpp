#pragma once

#include "support/process.hpp"

#include <list>

namespace envrun {

// What is known when a response's body begins.
struct BodyStart {
    // Where in the file it belongs, and whether the server heeded the range.
    std::uint64_t offset = 0;
    bool is_partial = false;
    // Of the whole file; 0 if the server does not say.
    std::uint64_t length = 0;
};

struct Response {
    [[nodiscard]] bool is_not_modified() const { return status == 304; }
    // Object stores answer 403 for a file that they lack.
    [[nodiscard]] bool is_absent() const { return status == 404 || status == 403 || status == 410; }

    long status = 0;
    // Empty on success.
    std::string failure;
    // The transfer itself has declined the body.
    bool is_declined = false;
    // The request header that asks for this file only if it has changed; empty if the server gave no means.
    std::string condition;
};

struct Transfer {
    enum class Kind { bundle, index, page };

    std::string address;
    Kind kind = Kind::page;
    // These two return why the body is of no use, or nothing to go on. `begin` is called again for each attempt.
    std::function<std::string(const BodyStart&)> begin;
    std::function<std::string(std::string_view bytes)> receive;
    std::function<void(const Response&)> finish;
    std::string condition{};
    // What is still wanted, as "100-199"; empty for all. It is asked before each attempt.
    std::function<std::string()> range{};
    // With another mirror to turn to, it gives up sooner.
    bool is_last_resort = true;
    // Of the whole file; 0 if that is not known.
    std::uint64_t length = 0;
};

// HTTP downloads that share connections, driven by one thread. What fails in a way that may pass is tried again.
// Proxies, certificates and ~/.netrc are set up as for the curl program.
class Transfers {
public:
    explicit Transfers(const Variables& variables);
    Transfers(const Transfers&) = delete;
    Transfers& operator=(const Transfers&) = delete;
    ~Transfers();

    void start(Transfer transfer);
    [[nodiscard]] std::size_t active() const;
    // Waits a moment for data, and calls the transfers' functions.
    void step();
    // Whether this process has given up on a request, and so may still have its name lookup's thread and sockets.
    static bool has_abandoned_one();

private:
    struct Running;
    void settle(std::list<Running>::iterator running, int result);

    const Variables& variables_;
    void* multi_;
    std::list<Running> running_;
    // A server that asks for a pause means all requests.
    std::map<std::string, std::chrono::steady_clock::time_point> paused_until_;
};

} // namespace envrun
