#pragma once

#include "support/process.hpp"

#include <list>

namespace envrun {

struct Response {
    [[nodiscard]] bool is_not_modified() const { return status == 304; }
    // Object stores answer 403 for a file that they lack.
    [[nodiscard]] bool is_absent() const { return status == 404 || status == 403; }

    long status = 0;
    // Empty on success.
    std::string failure;
    // The request header that asks for this file only if it has changed; empty if the server gave no means.
    std::string condition;
};

struct Transfer {
    std::string address;
    std::string condition;
    bool accepts_compression = false;
    // Gets the length that the server announced, or 0. It may throw.
    std::function<void(std::string_view bytes, std::uint64_t length)> receive;
    std::function<void(const Response&)> finish;
};

// HTTP downloads that share connections, driven by one thread. Proxies, certificates and ~/.netrc are set up
// as for the curl program.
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

private:
    struct Running;

    const Variables& variables_;
    void* multi_;
    std::list<Running> running_;
};

} // namespace envrun
