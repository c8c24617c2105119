#pragma once

#include "fetch/retries.hpp"
#include "fetch/transfers.hpp"

#include <curl/curl.h>

namespace envrun {

// One try of a transfer at one address. Redirects are followed by the caller and not by libcurl, so that each hop is
// judged, and gets only its own credentials.
class HttpRequest {
public:
    struct Outcome {
        // Where to ask instead, if anywhere.
        std::string redirect;
        Response response;
        Retries::Failure failure;
        std::chrono::seconds retry_after;
        // Whether it failed with less left to fetch than before.
        bool has_advanced;
    };

    HttpRequest(const Transfer& transfer, std::string address, const Variables& variables);
    HttpRequest(const HttpRequest&) = delete;
    HttpRequest& operator=(const HttpRequest&) = delete;

    [[nodiscard]] CURL* handle() const { return easy_.get(); }
    [[nodiscard]] bool has_stalled_by(std::chrono::steady_clock::time_point time) const;
    // Throws what the transfer's functions have thrown.
    Outcome outcome(CURLcode result, int redirects_so_far);

private:
    static std::size_t receive(char* bytes, std::size_t one, std::size_t size, void* self);
    static std::size_t receive_header(char* bytes, std::size_t one, std::size_t size, void* self);
    void add_header(const char* line);
    [[nodiscard]] long status() const;
    // Of a proxy that has refused; else 0.
    [[nodiscard]] long proxy_status() const;
    // Returns false for a body that is not the file.
    bool begin_body(std::string_view bytes);
    bool pass_on(std::string_view bytes);
    [[nodiscard]] bool was_cut() const;
    std::string accepted_redirect(int redirects_so_far);
    [[nodiscard]] Response response(CURLcode result) const;

    const Transfer& transfer_;
    std::string address_;
    std::string range_;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
    char message_[CURL_ERROR_SIZE] = {};
    std::string refusal_;
    std::exception_ptr thrown_;
    bool is_declined_ = false;
    bool has_whole_header_ = false;
    bool has_begun_ = false;
    std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
    std::uint64_t received_ = 0;
    std::uint64_t received_at_last_progress_ = 0;
    std::string first_bytes_;
};

} // namespace envrun
