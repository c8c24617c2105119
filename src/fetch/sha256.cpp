#include "fetch/sha256.hpp"

#include "support/error.hpp"

#include <array>
#include <fmt/ranges.h>
#include <openssl/evp.h>

namespace envrun {
namespace {

void check(int result) {
    if (result != 1) {
        throw Error("OpenSSL cannot compute SHA-256", "", "check the file that OPENSSL_CONF names");
    }
}

} // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    check(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

Sha256& Sha256::add(std::string_view bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
    return *this;
}

std::string Sha256::finish() {
    std::array<unsigned char, 32> digest{};
    check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

} // namespace envrun
