#include "fetch/authorities.hpp"

#include "support/files.hpp"

namespace envrun {
namespace {

// A release runs on every distribution, so libcurl cannot have been built with it.
std::string system_authorities() {
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (path_exists(Path(file))) {
            return file;
        }
    }
    return {};
}

std::string with_absolute_paths(Strings paths) {
    for (std::string& path : paths) {
        path = path.empty() ? "" : absolute_path(path).string();
    }
    return join(paths, ":");
}

} // namespace

Authorities::Authorities(const Variables& variables) {
    if (on_windows) {
        return;
    }
    static const std::string system = system_authorities();
    file_for_proxies = system;
    if ((file = lookup(variables, "CURL_CA_BUNDLE")).empty()) {
        folder = lookup(variables, "SSL_CERT_DIR");
        file = lookup(variables, "SSL_CERT_FILE").empty() ? system : lookup(variables, "SSL_CERT_FILE");
    }
    // uv runs in another folder.
    file = with_absolute_paths({file});
    folder = with_absolute_paths(split(folder, ':'));
}

} // namespace envrun
