#include "fetch/parallel_bzip2.hpp"

#include "support/error.hpp"
#include "support/parallel.hpp"

#include <atomic>
#include <bit>
#include <bzlib.h>
#include <deque>
#include <future>
#include <utility>

namespace envrun {
namespace {

// 48 bits each, at any bit of a byte.
constexpr std::uint64_t block_mark = 0x314159265359;
constexpr std::uint64_t end_mark = 0x177245385090;
constexpr std::uint64_t mark_bits = 48;
constexpr std::uint64_t longest_block_bits = 16'000'000;

[[noreturn]] void reject_bzip2(std::string_view why = "is damaged") {
    throw Error("it is not a valid archive", "its bzip2 data " + std::string(why));
}

// A file of one block. It is taken in pieces, since runs of one byte can make it fifty times the usual size.
class Bzip2Block {
public:
    explicit Bzip2Block(std::string stream) : stream_(std::move(stream)) {
        if (BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) {
            throw std::bad_alloc();
        }
        state_.next_in = stream_.data();
        state_.avail_in = static_cast<unsigned>(stream_.size());
        advance();
    }
    Bzip2Block(const Bzip2Block&) = delete;
    Bzip2Block& operator=(const Bzip2Block&) = delete;
    ~Bzip2Block() { BZ2_bzDecompressEnd(&state_); }

    // Nothing comes out before all of its bits have been read.
    [[nodiscard]] bool is_sound() const { return is_last() || (result_ == BZ_OK && state_.avail_out == 0); }
    [[nodiscard]] bool is_last() const { return result_ == BZ_STREAM_END; }
    [[nodiscard]] std::string_view piece() const { return head(piece_, piece_.size() - state_.avail_out); }

    void advance() {
        state_.next_out = piece_.data();
        state_.avail_out = static_cast<unsigned>(piece_.size());
        if ((result_ = BZ2_bzDecompress(&state_)) == BZ_STREAM_END) {
            BZ2_bzDecompressEnd(&state_);
        }
    }

private:
    std::string stream_;
    std::string piece_ = std::string(2U << 20U, '\0');
    bz_stream state_{};
    int result_ = BZ_OK;
};

std::unique_ptr<Bzip2Block> decompressed(std::string stream) { return std::make_unique<Bzip2Block>(std::move(stream)); }

// They share the cores, since each block under way takes some 6 MB.
std::atomic<std::size_t> open_streams = 0;

class Bzip2Blocks {
public:
    explicit Bzip2Blocks(ByteSource source) : source_(std::move(source)) { ++open_streams; }
    Bzip2Blocks(const Bzip2Blocks&) = delete;
    Bzip2Blocks& operator=(const Bzip2Blocks&) = delete;
    ~Bzip2Blocks() { --open_streams; }

    std::string_view next() {
        do {
            if (block_ && !block_->is_last()) {
                block_->advance();
            } else {
                block_ = next_block();
            }
            if (block_ && !block_->is_sound()) {
                reject_bzip2();
            }
        } while (block_ && block_->piece().empty());
        return block_ ? block_->piece() : "";
    }

private:
    std::unique_ptr<Bzip2Block> next_block() {
        while (find_marks(1) && !marks_.front().is_block) {
            end_stream();
        }
        if (marks_.empty()) {
            return nullptr;
        }
        if (!find_marks(2)) {
            reject_bzip2("has no end");
        }
        checksum_ = std::rotl(checksum_, 1) ^ checksum_after(marks_.front());
        start_work();
        forget_before(marks_.front().bit / 8);
        std::unique_ptr<Bzip2Block> block = marks_.front().work.get();
        // Compressed bits may look like a mark by chance. Then the block goes on to a later one.
        while (!block->is_sound()) {
            marks_.erase(marks_.begin() + 1);
            if (!find_marks(2)) {
                reject_bzip2();
            }
            block = decompressed(stream_of(0));
        }
        marks_.pop_front();
        return block;
    }

    struct Mark {
        std::uint64_t bit;
        bool is_block;
        std::future<std::unique_ptr<Bzip2Block>> work{};
    };

    [[nodiscard]] std::uint32_t checksum_after(const Mark& mark) const {
        std::uint32_t checksum = 0;
        for (std::uint64_t bit = 0; bit < 32; bit += 8) {
            checksum = checksum << 8U | byte_from(mark.bit + mark_bits + bit);
        }
        return checksum;
    }

    // After its mark come its checksum, any padding, and the next stream's header.
    void end_stream() {
        const bool has_next = find_marks(2);
        const std::uint64_t end = (marks_.front().bit + mark_bits + 32 + 7) / 8 - first_byte_;
        const std::size_t next = held_.find_first_not_of('\0', end);
        if (end > held_.size() || checksum_after(marks_.front()) != std::exchange(checksum_, 0) ||
            (has_next ? marks_[1].bit != 8 * (first_byte_ + next + 4) : next != std::string::npos)) {
            reject_bzip2();
        }
        for (std::string_view bytes; !has_next && !(bytes = source_()).empty();) {
            if (bytes.find_first_not_of('\0') != std::string_view::npos) {
                reject_bzip2("goes on after megabytes of padding");
            }
        }
        marks_.pop_front();
        is_past_marks_ = is_past_marks_ || !has_next;
    }

    void start_work() {
        const std::size_t ahead = std::min<std::size_t>(usable_cores() / open_streams, 8) + 1;
        for (std::size_t i = 0; i < ahead && find_marks(i + 2); ++i) {
            if (marks_[i].is_block && !marks_[i].work.valid()) {
                marks_[i].work = std::async(std::launch::async, decompressed, stream_of(i));
            }
        }
    }

    bool find_marks(std::size_t count) {
        for (std::string_view bytes; marks_.size() < count && !is_past_marks_ && !(bytes = source_()).empty();) {
            std::uint64_t end = 8 * (first_byte_ + held_.size());
            is_past_marks_ = end - (marks_.empty() ? 0 : marks_.back().bit) > longest_block_bits;
            held_ += bytes;
            for (const char byte : bytes) {
                window_ = window_ << 8U | static_cast<unsigned char>(byte);
                end += 8;
                for (unsigned shift = 8; shift-- > 0;) {
                    if (const std::uint64_t bits = window_ >> shift & 0xFFFFFFFFFFFF;
                        bits == block_mark || bits == end_mark) {
                        marks_.push_back({end - shift - mark_bits, bits == block_mark});
                    }
                }
            }
        }
        return marks_.size() >= count;
    }

    void forget_before(std::uint64_t byte) {
        held_.erase(0, byte - first_byte_);
        first_byte_ = byte;
    }

    [[nodiscard]] unsigned byte_from(std::uint64_t bit) const {
        const auto at = [&](std::uint64_t index) {
            return index < held_.size() ? static_cast<unsigned char>(held_[index]) : 0U;
        };
        const std::uint64_t index = bit / 8 - first_byte_;
        return (at(index) << 8U | at(index + 1)) >> (8 - bit % 8) & 0xFFU;
    }

    // A file of that one block: a header, its bits, the mark of the end, and its checksum again as the file's.
    [[nodiscard]] std::string stream_of(std::size_t index) const {
        const std::uint64_t start = marks_[index].bit;
        const std::uint64_t length = marks_[index + 1].bit - start;
        if (length > longest_block_bits) {
            reject_bzip2();
        }
        std::string stream = "BZh9";
        for (std::uint64_t bit = 0; bit + 8 <= length; bit += 8) {
            stream += static_cast<char>(byte_from(start + bit));
        }
        const std::uint64_t odd = length % 8;
        unsigned carried = byte_from(start + length - odd) >> (8 - odd);
        for (std::uint64_t bit = 0; bit < mark_bits + 40; bit += 8) {
            const unsigned byte = bit < mark_bits ? end_mark >> (40 - bit) & 0xFFU : byte_from(start + bit);
            carried = (carried << 8U | byte) & 0xFFFFU;
            stream += static_cast<char>(carried >> odd);
        }
        return stream;
    }

    ByteSource source_;
    std::string held_;
    std::uint64_t first_byte_ = 0;
    std::uint64_t window_ = 0;
    std::deque<Mark> marks_;
    std::uint32_t checksum_ = 0;
    bool is_past_marks_ = false;
    std::unique_ptr<Bzip2Block> block_;
};

} // namespace

ByteSource parallel_bzip2(ByteSource compressed) {
    return [blocks = std::make_shared<Bzip2Blocks>(std::move(compressed))] { return blocks->next(); };
}

} // namespace envrun
