#include "fetch/gzip.hpp"

#include "support/error.hpp"

#include <memory>
#define ZLIB_CONST
#include <zlib.h>

namespace envrun {
namespace {

class Gunzip {
public:
    explicit Gunzip(ByteSource source) : source_(std::move(source)) {
        constexpr int gzip_only = 16 + MAX_WBITS;
        if (inflateInit2(&state_, gzip_only) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip() { inflateEnd(&state_); }

    std::string_view next() {
        state_.next_out = reinterpret_cast<Bytef*>(block_.data());
        state_.avail_out = static_cast<uInt>(block_.size());
        while (state_.avail_out == block_.size() && !has_ended_) {
            step();
        }
        return {block_.data(), block_.size() - state_.avail_out};
    }

private:
    void step() {
        if (state_.avail_in == 0) {
            const std::string_view bytes = source_();
            state_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
            state_.avail_in = static_cast<uInt>(bytes.size());
        }
        // Padding and other members may follow.
        if (is_between_members_ && (state_.avail_in == 0 || *state_.next_in == 0)) {
            has_ended_ = state_.avail_in == 0;
            for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) {
                ++state_.next_in;
            }
            return;
        }
        const int result = inflate(&state_, Z_NO_FLUSH);
        if (result != Z_OK && result != Z_STREAM_END) {
            throw Error("it is not a valid archive",
                        result == Z_BUF_ERROR ? "its gzip data has no end" : "its gzip data is damaged");
        }
        is_between_members_ = result == Z_STREAM_END && inflateReset(&state_) == Z_OK;
    }

    ByteSource source_;
    z_stream state_{};
    std::string block_ = std::string(256U << 10U, '\0');
    bool is_between_members_ = false;
    bool has_ended_ = false;
};

} // namespace

ByteSource gunzipped(ByteSource compressed) {
    return [stream = std::make_shared<Gunzip>(std::move(compressed))] { return stream->next(); };
}

} // namespace envrun
