#include "fetch/address.hpp"

#include "support/error.hpp"

#include <curl/curl.h>
#include <memory>

namespace envrun {

namespace {

std::string_view authority_of(std::string_view address) {
    const std::string_view rest = tail(address, address.find("://") + 3);
    return head(rest, rest.find_first_of("/?#"));
}

std::string decoded(const std::string& text) {
    start_libcurl();
    return std::unique_ptr<char, decltype(&curl_free)>(curl_easy_unescape(nullptr, text.c_str(), 0, nullptr), curl_free)
        .get();
}

} // namespace

void start_libcurl() {
    static const CURLcode result = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (result != CURLE_OK) {
        throw Error("cannot start libcurl", curl_easy_strerror(result));
    }
}

std::string file_address(const Path& absolute) {
    start_libcurl();
    const std::string path = on_windows ? replace_all(absolute.string(), "\\", "/") : absolute.string();
    const std::unique_ptr<char, decltype(&curl_free)> encoded(curl_easy_escape(nullptr, path.c_str(), 0), curl_free);
    const std::string text = replace_all(replace_all(encoded.get(), "%2F", "/"), "%3A", ":");
    // A drive comes after a third slash, and a share's server in the place of a host.
    return (!on_windows ? "file://" : text.starts_with("//") ? "file:" : "file:///") + text;
}

std::string decoded_file_name(const std::string& address) {
    return contains(address, "://") ? decoded(std::string(file_name_of(head(address, address.find_first_of("?#")))))
                                    : std::string(file_name_of(address));
}

std::optional<Path> local_path_of(const std::string& address) {
    if (!contains(address, "://")) {
        return native_path(address);
    }
    if (!address.starts_with("file://")) {
        return std::nullopt;
    }
    const std::string_view with_host = tail(address, std::string_view("file://").size());
    const std::string path =
        decoded(std::string(with_host.starts_with("localhost/") ? tail(with_host, with_host.find('/')) : with_host));
    if (!on_windows || is_absolute_path(path)) {
        return native_path(path);
    }
    return native_path(matches_glob(path, "/?:*") ? path.substr(1) : path.starts_with('/') ? path : "//" + path);
}

std::string origin_of(std::string_view address) {
    const std::string_view scheme = head(address, address.find("://") + 3);
    const std::string_view authority = authority_of(address);
    const std::string origin = lower_case(std::string(scheme).append(tail(authority, authority.rfind('@') + 1)));
    const bool has_default_port = matches_glob(origin, "https://*:443") || matches_glob(origin, "http://*:80");
    return has_default_port ? origin.substr(0, origin.rfind(':')) : origin;
}

std::string with_user_of(std::string_view other, const std::string& address) {
    if (origin_of(other) != origin_of(address) || contains(authority_of(address), "@")) {
        return address;
    }
    const std::string_view authority = authority_of(other);
    return std::string(address).insert(address.find("://") + 3, head(authority, authority.rfind('@') + 1));
}

std::string resolved_address(const std::string& base, const std::string& reference) {
    start_libcurl();
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
    const std::optional<Path> folder = local_path_of(base);
    const std::string start = folder ? file_address(*folder) : base;
    char* text = nullptr;
    if (curl_url_set(url.get(), CURLUPART_URL, start.c_str(), 0) != CURLUE_OK ||
        curl_url_set(url.get(), CURLUPART_URL, replace_all(reference, " ", "%20").c_str(), 0) != CURLUE_OK ||
        curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK) {
        return {};
    }
    const std::string address = std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
    // A server must not lead envrun to this machine's files.
    return local_path_of(address) && !local_path_of(start) ? "" : address.substr(0, address.find_last_not_of('/') + 1);
}

std::string displayed(const std::string& address) {
    if (const std::optional<Path> path = local_path_of(address)) {
        return path->string();
    }
    const std::size_t host = address.find("://") + 3;
    std::string shown = address;
    if (const std::size_t at = shown.rfind('@'); at != std::string::npos && at > host) {
        // That is a ? in a password or an @ in a query, and so either side may be secret.
        if (shown.find('?') < at) {
            return shown.substr(0, host) + "***";
        }
        shown.erase(host, at + 1 - host);
    }
    shown.resize(std::min(shown.size(), shown.find('?')));
    if (const std::size_t token = shown.find("/t/", host); token != std::string::npos) {
        shown.replace(token + 3, shown.find('/', token + 3) - token - 3, "***");
    }
    return shown;
}

} // namespace envrun
