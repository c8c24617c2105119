#pragma once

#include "fetch/byte_source.hpp"

#include <memory>
#include <string>
#include <vector>
#include <zip.h>

namespace envrun {

// A ZIP file as the directory at its end describes it. libzip reads it, since libarchive changes the names that are
// not ASCII, and cannot read them at all on a machine with no UTF-8 locale.
class ZipFile {
public:
    struct Member {
        enum class Kind { file, program, folder, link };

        std::string name;
        Kind kind;
        std::uint64_t size;
        std::uint64_t index;
    };

    explicit ZipFile(const WholeFile& whole);
    ZipFile(const ZipFile&) = delete;
    ZipFile& operator=(const ZipFile&) = delete;
    ~ZipFile();

    [[nodiscard]] std::vector<Member> members();
    // Good until another is asked for. It throws if the member's size or checksum is wrong.
    ByteSource content_of(const Member& member);

private:
    static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command);
    [[noreturn]] void fail(zip_error_t* error) const;

    const WholeFile& whole_;
    std::uint64_t size_;
    std::uint64_t position_ = 0;
    std::exception_ptr thrown_;
    zip_error_t error_{};
    std::string block_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> open_member_{nullptr, zip_fclose};
};

} // namespace envrun
