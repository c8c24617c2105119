#include "fetch/download.hpp"

#include <fmt/format.h>

namespace envrun {

std::string wrong_size(std::uint64_t expected, std::uint64_t found) {
    return found < expected ? fmt::format("it is truncated: {} bytes of the {} in the lock", found, expected)
                            : fmt::format("it is larger than the {} bytes in the lock", expected);
}

Download::Download(const BundleSource& source, std::string address, bool is_last_resort, const Cache& cache)
    : source_(source), address_(std::move(address)), is_last_resort_(is_last_resort),
      partial_(cache.downloads() / source.sha256), bodies_(partial_.bytes_held() > 0 ? 1 : 0) {
    // With no size, there is no telling which piece is the last.
    if (partial_.size() == 0 && partial_.bytes_held() > 0 && source.size == 0) {
        partial_.discard();
        partial_ = PartialFile(cache.downloads() / source.sha256);
    }
    if (source.size > 0) {
        partial_.set_size(std::min(source.size, PartialFile::largest));
    }
}

std::optional<std::size_t> Download::next_piece() const {
    for (std::size_t piece = 0; piece < partial_.pieces() && !has_ended_ && !failure_; ++piece) {
        if (!partial_.is_full(piece) && !has(pieces_under_way_, piece)) {
            return piece;
        }
    }
    return std::nullopt;
}

bool Download::is_over() const { return pieces_under_way_.empty() && !next_piece(); }

bool Download::start_a_transfer(Transfers& transfers) {
    const std::optional<std::size_t> piece = takes_ranges_ || pieces_under_way_.empty() ? next_piece() : std::nullopt;
    if (!piece) {
        return false;
    }
    pieces_under_way_.push_back(*piece);
    const auto offset = std::make_shared<std::uint64_t>();
    Transfer transfer{address_, Transfer::Kind::bundle,
                      [this, offset](const BodyStart& start) {
                          *offset = start.offset;
                          return begin_body(start);
                      },
                      [this, offset](std::string_view bytes) {
                          const std::uint64_t limit = partial_.size() > 0 ? partial_.size() : PartialFile::largest;
                          partial_.write(*offset, head(bytes, limit - std::min(*offset, limit)));
                          *offset += bytes.size();
                          return *offset > limit ? wrong_size(limit, *offset) : "";
                      },
                      [this, piece, from = partial_.missing_from(*piece).first](const Response& response) {
                          finish(*piece, from, response);
                      }};
    transfer.range = [this, piece] {
        const auto [from, to] = partial_.missing_from(*piece);
        return from == 0 && to == partial_.size() ? "" : fmt::format("{}-{}", std::min(from, to - 1), to - 1);
    };
    transfer.is_last_resort = is_last_resort_;
    transfer.length = partial_.size();
    transfers.start(std::move(transfer));
    return true;
}

std::string Download::begin_body(const BodyStart& start) {
    ++bodies_;
    takes_ranges_ = start.is_partial;
    if (start.is_partial && start.length == 0 && partial_.size() == 0) {
        return "neither the lock nor the server says how long it is";
    }
    if (start.length > PartialFile::largest) {
        return "it is larger than the limit of " + human_size(PartialFile::largest);
    }
    if (start.length > 0 && partial_.size() > 0 && start.length != partial_.size()) {
        return source_.size > 0 ? wrong_size(source_.size, start.length) : "it has changed on the server";
    }
    partial_.set_size(std::max(start.length, partial_.size()));
    return {};
}

void Download::finish(std::size_t piece, std::uint64_t asked_from, const Response& response) {
    std::erase(pieces_under_way_, piece);
    if (!response.failure.empty()) {
        failure_ = failure_.value_or(response);
    } else if (response.status != 206 ||
               (!partial_.is_full(piece) && partial_.missing_from(piece).first == asked_from)) {
        // The server has sent all that it has. If that is too little, the size and the hash will tell.
        has_ended_ = true;
    }
}

} // namespace envrun
