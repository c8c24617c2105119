#include "fetch/http_request.hpp"

#include "fetch/address.hpp"
#include "fetch/authorities.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// A transfer that brings fewer bytes than this in that time has stalled.
constexpr std::uint64_t least_progress = 1024;
constexpr std::chrono::seconds stall_time(15);
constexpr long buffer_bytes = 512L * 1024;
// Enough of a body to tell a web page by.
constexpr std::size_t telling_bytes = 256;
constexpr int most_redirects = 10;

std::string header_of(CURL* easy, const char* name) {
    curl_header* header = nullptr;
    return curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

template <class Value> Value info_of(CURL* easy, CURLINFO what) {
    Value value{};
    curl_easy_getinfo(easy, what, &value);
    return value;
}

std::string condition_from(CURL* easy) {
    if (const std::string tag = header_of(easy, "ETag"); !tag.empty()) {
        return "If-None-Match: " + tag;
    }
    const std::string date = header_of(easy, "Last-Modified");
    return date.empty() ? "" : "If-Modified-Since: " + date;
}

void use_certificates(CURL* easy, const Variables& variables) {
    const Authorities trusted(variables);
    for (const auto& [option, value] :
         {std::pair(CURLOPT_CAINFO, &trusted.file), std::pair(CURLOPT_CAPATH, &trusted.folder),
          std::pair(CURLOPT_PROXY_CAINFO, &trusted.file_for_proxies),
          std::pair(CURLOPT_PROXY_CAPATH, &trusted.folder)}) {
        if (!value->empty()) {
            curl_easy_setopt(easy, option, value->c_str());
        }
    }
    // Windows fails a download when it cannot reach the revocation lists, as behind many a proxy.
    curl_easy_setopt(easy, CURLOPT_SSL_OPTIONS, long{CURLSSLOPT_REVOKE_BEST_EFFORT});
    curl_easy_setopt(easy, CURLOPT_PROXY_SSL_OPTIONS, long{CURLSSLOPT_REVOKE_BEST_EFFORT});
}

// As libcurl does when it follows one itself.
std::string encoded_location(std::string_view location) {
    std::string address;
    for (const char c : location) {
        address += c == ' ' || c < 0 ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
    }
    return address;
}

Retries::Failure kind_of(CURLcode result, long status) {
    switch (result) {
    case CURLE_HTTP_RETURNED_ERROR: return Retries::kind_of_status(status);
    case CURLE_OPERATION_TIMEDOUT: return Retries::Failure::stalled;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_PROXY:
    case CURLE_SSL_CONNECT_ERROR: return Retries::Failure::unreachable;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return Retries::Failure::passing;
    default: return Retries::Failure::lasting;
    }
}

} // namespace

HttpRequest::HttpRequest(const Transfer& transfer, std::string address, const Variables& variables)
    : transfer_(transfer), address_(std::move(address)), range_(transfer.range ? transfer.range() : "") {
    CURL* handle = easy_.get();
    if (handle == nullptr) {
        throw std::bad_alloc();
    }
    curl_easy_setopt(handle, CURLOPT_URL, address_.c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "https,http");
    // So it stops at a redirect, and minds no fault in the body of one that ends the connection.
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(handle, CURLOPT_MAXREDIRS, 0L);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, &HttpRequest::receive_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    // Else giving up on a request waits for a name lookup that hangs.
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    // libcurl shares this out among the host's addresses, so that a silent one leaves time for the next.
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, static_cast<long>(stall_time.count()));
    curl_easy_setopt(handle, CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "envrun/" ENVRUN_VERSION);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, buffer_bytes);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, &message_[0]);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, &HttpRequest::receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(handle, CURLOPT_RANGE, range_.empty() ? nullptr : range_.c_str());
    use_certificates(handle, variables);
    if (transfer_.kind != Transfer::Kind::bundle && !transfer_.address.ends_with(".zst")) {
        curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    } else {
        add_header("Accept-Encoding: identity");
    }
    if (!transfer_.condition.empty()) {
        add_header(transfer_.condition.c_str());
    }
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers_.get());
}

void HttpRequest::add_header(const char* line) {
    curl_slist* longer = curl_slist_append(headers_.get(), line);
    if (longer == nullptr) {
        throw std::bad_alloc();
    }
    if (!headers_) {
        headers_.reset(longer);
    }
}

long HttpRequest::status() const { return info_of<long>(easy_.get(), CURLINFO_RESPONSE_CODE); }

long HttpRequest::proxy_status() const {
    return status() == 0 ? info_of<long>(easy_.get(), CURLINFO_HTTP_CONNECTCODE) : status() == 407 ? 407 : 0;
}

bool HttpRequest::begin_body(std::string_view bytes) {
    BodyStart start{0, status() == 206,
                    static_cast<std::uint64_t>(
                        std::max<curl_off_t>(info_of<curl_off_t>(easy_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0))};
    // "bytes 100-199/1000"
    const Strings numbers = words(header_of(easy_.get(), "Content-Range"), " -/");
    if (start.is_partial && (numbers.size() != 4 || !range_.starts_with(numbers[1] + "-") ||
                             (!parse_number(numbers[3]) && numbers[3] != "*"))) {
        refusal_ = "the server answered with another part of the file than was asked for";
    } else if (start.is_partial) {
        start = {parse_number(numbers[1]).value_or(0), true, parse_number(numbers[3]).value_or(0)};
    } else if (transfer_.kind != Transfer::Kind::page &&
               matches_any_glob(trim(head(bytes, telling_bytes)), "<!doctype*:<html*:<head*:<?xml*", true)) {
        refusal_ = "the server answered with a web page, as a network or a mirror does that wants you to log in";
    }
    if (bytes.starts_with("\x1F\x8B") && contains(lower_case(header_of(easy_.get(), "Content-Encoding")), "gzip") &&
        matches_any_glob(transfer_.address, "*.conda:*.bz2:*.zst:*.xz:*.whl:*.zip:*.run")) {
        refusal_ = "the server compresses it with gzip on the way, though it was asked not to";
    }
    if (refusal_.empty()) {
        refusal_ = transfer_.begin(start);
        is_declined_ = !refusal_.empty();
    }
    has_begun_ = true;
    return refusal_.empty();
}

bool HttpRequest::pass_on(std::string_view bytes) {
    if (!has_begun_ && !begin_body(bytes)) {
        return false;
    }
    refusal_ = transfer_.receive(bytes);
    is_declined_ = !refusal_.empty();
    return !is_declined_;
}

std::size_t HttpRequest::receive_header(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    // A trailer comes this way too.
    const std::string_view line = trim({bytes, size});
    bool& is_whole = static_cast<HttpRequest*>(self)->has_whole_header_;
    is_whole =
        (line.empty() && std::string_view(bytes, size).ends_with('\n')) || (is_whole && !line.starts_with("HTTP/"));
    return size;
}

std::size_t HttpRequest::receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& request = *static_cast<HttpRequest*>(self);
    if (request.status() >= 300) {
        return size;
    }
    if ((request.received_ += size) >= request.received_at_last_progress_ + least_progress) {
        request.received_at_last_progress_ = request.received_;
        request.last_progress_ = std::chrono::steady_clock::now();
    }
    try {
        if (request.has_begun_) {
            return request.pass_on({bytes, size}) ? size : 0;
        }
        const bool can_tell = request.first_bytes_.append(bytes, size).size() >= telling_bytes;
        return !can_tell || request.pass_on(request.first_bytes_) ? size : 0;
    } catch (...) {
        request.thrown_ = std::current_exception();
        return 0;
    }
}

// libcurl takes a cut for the end in the header, and in a body whose end only that of the connection marks.
bool HttpRequest::was_cut() const {
    const bool is_marked = info_of<curl_off_t>(easy_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T) >= 0 ||
                           info_of<long>(easy_.get(), CURLINFO_HTTP_VERSION) >= CURL_HTTP_VERSION_2_0 ||
                           contains(lower_case(header_of(easy_.get(), "Transfer-Encoding")), "chunked");
    const bool is_short = received_ == 0 || (status() == 200 && received_ < transfer_.length);
    return refusal_.empty() &&
           ((received_ == 0 && !has_whole_header_) || (status() / 100 == 2 && !is_marked && is_short));
}

std::string HttpRequest::accepted_redirect(int redirects_so_far) {
    const char* next = info_of<const char*>(easy_.get(), CURLINFO_REDIRECT_URL);
    if (next == nullptr || status() / 100 != 3 || status() == 304) {
        return {};
    }
    if (origin_of(address_).starts_with("https:") && !origin_of(next).starts_with("https:")) {
        refusal_ = "the server redirects from https to " + origin_of(next);
    } else if (redirects_so_far >= most_redirects) {
        refusal_ = fmt::format("the server redirects more than {} times", most_redirects);
    }
    return refusal_.empty() ? with_user_of(address_, encoded_location(next)) : "";
}

Response HttpRequest::response(CURLcode result) const {
    Response response{status(), refusal_, is_declined_, condition_from(easy_.get())};
    if (!refusal_.empty()) {
        return response;
    }
    if (proxy_status() >= 300) {
        response.failure = fmt::format(
            "the proxy answered with HTTP status {}{}", proxy_status(),
            proxy_status() == 407 ? "; it wants a user and password in its variable, such as https_proxy" : "");
    } else if (result == CURLE_HTTP_RETURNED_ERROR || (result == CURLE_OK && status() >= 300 && status() != 304)) {
        response.failure = fmt::format("the server answered with HTTP status {}{}", status(),
                                       status() == 401 ? "; it wants credentials, which go in ~/.netrc" : "");
    } else if (result == CURLE_OPERATION_TIMEDOUT) {
        response.failure = fmt::format("the server sent next to nothing for {} seconds", stall_time.count());
    } else if (result != CURLE_OK) {
        // It quotes a proxy setting that it cannot read, password and all.
        response.failure = message_[0] != '\0' && !contains(message_, "@") && !contains(message_, "://")
                               ? message_
                               : curl_easy_strerror(result);
        response.failure += result != CURLE_PEER_FAILED_VERIFICATION ? ""
                            : on_windows
                                ? "; a private authority goes in Windows' store"
                                : "; for a private authority, set CURL_CA_BUNDLE, or for a proxy's SSL_CERT_DIR";
    }
    return response;
}

bool HttpRequest::has_stalled_by(std::chrono::steady_clock::time_point time) const {
    return time - last_progress_ > stall_time;
}

HttpRequest::Outcome HttpRequest::outcome(CURLcode result, int redirects_so_far) {
    if (thrown_) {
        std::rethrow_exception(thrown_);
    }
    if (!has_begun_ && !first_bytes_.empty()) {
        pass_on(first_bytes_);
    }
    result = result == CURLE_TOO_MANY_REDIRECTS ? CURLE_OK : result;
    result = result == CURLE_OK && was_cut() ? CURLE_PARTIAL_FILE : result;
    const std::string redirect = result == CURLE_OK ? accepted_redirect(redirects_so_far) : "";
    const Response answer = response(result);
    const auto retry_after =
        std::clamp<curl_off_t>(info_of<curl_off_t>(easy_.get(), CURLINFO_RETRY_AFTER), 0, 1'000'000);
    return {redirect, answer,
            proxy_status() >= 300 ? Retries::kind_of_status(proxy_status()) : kind_of(result, answer.status),
            std::chrono::seconds(retry_after),
            !answer.failure.empty() && transfer_.range && transfer_.range() != range_};
}

} // namespace envrun
