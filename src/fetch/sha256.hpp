#pragma once

#include <memory>
#include <string>

struct evp_md_ctx_st;

namespace envrun {

class Sha256 {
public:
    Sha256();
    Sha256& add(std::string_view bytes);
    // In lower-case hexadecimal. Call it once.
    std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

} // namespace envrun
