#include "fetch/zip_file.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace envrun {

ZipFile::ZipFile(const WholeFile& whole) : whole_(whole), size_(whole.size()) {
    zip_error_init(&error_);
    zip_source_t* source = zip_source_function_create(serve, this, &error_);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error_));
    if (!zip_) {
        zip_source_free(source);
        const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> error(&error_, zip_error_fini);
        fail(error.get());
    }
}

ZipFile::~ZipFile() { zip_error_fini(&error_); }

std::vector<ZipFile::Member> ZipFile::members() {
    std::vector<Member> members;
    for (zip_uint64_t index = 0, count = static_cast<zip_uint64_t>(zip_get_num_entries(zip_.get(), 0)); index < count;
         ++index) {
        zip_stat_t facts;
        zip_uint8_t system = 0;
        zip_uint32_t attributes = 0;
        if (zip_stat_index(zip_.get(), index, 0, &facts) != 0 ||
            zip_file_get_external_attributes(zip_.get(), index, 0, &system, &attributes) != 0) {
            fail(zip_get_error(zip_.get()));
        }
        const bool is_from_unix = system == ZIP_OPSYS_UNIX || system == ZIP_OPSYS_OS_X;
        const bool has_folder_attribute = !is_from_unix && (attributes & 0x10U) != 0;
        // PowerShell writes backslashes.
        const std::string name = is_from_unix ? facts.name : replace_all(facts.name, "\\", "/");
        const unsigned mode = is_from_unix || attributes >> 28U == 8 ? attributes >> 16U : 0;
        const unsigned type = mode & 0170000U;
        members.push_back({name,
                           name.ends_with('/') || type == 0040000 || has_folder_attribute ? Member::Kind::folder
                           : type == 0120000                                              ? Member::Kind::link
                           : (mode & 0111U) != 0                                          ? Member::Kind::program
                                                                                          : Member::Kind::file,
                           facts.size, index});
    }
    return members;
}

ByteSource ZipFile::content_of(const Member& member) {
    open_member_.reset(zip_fopen_index(zip_.get(), member.index, 0));
    if (!open_member_) {
        fail(zip_get_error(zip_.get()));
    }
    block_.resize(256U << 10U);
    return [this, name = member.name, left = member.size]() mutable {
        const zip_int64_t result = zip_fread(open_member_.get(), block_.data(), block_.size());
        if (result < 0) {
            fail(zip_file_get_error(open_member_.get()));
        }
        const auto length = static_cast<std::size_t>(result);
        if (length > left || (length == 0 && left > 0)) {
            throw Error("it is not a valid archive", fmt::format("`{}` is not of the size that it lists", name));
        }
        left -= length;
        return head(block_, length);
    };
}

zip_int64_t ZipFile::serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& file = *static_cast<ZipFile*>(self);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&file.error_, data, length);
    case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(file.position_);
    case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = file.size_;
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_SEEK: {
        const zip_int64_t to = zip_source_seek_compute_offset(file.position_, file.size_, data, length, &file.error_);
        file.position_ = to < 0 ? file.position_ : static_cast<std::uint64_t>(to);
        return to < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_READ:
        try {
            const std::size_t read = file.whole_.read_at(file.position_, {static_cast<char*>(data), length});
            file.position_ += read;
            return static_cast<zip_int64_t>(read);
        } catch (...) {
            file.thrown_ = std::current_exception();
            zip_error_set(&file.error_, ZIP_ER_READ, 0);
            return -1;
        }
    default: return 0;
    }
}

void ZipFile::fail(zip_error_t* error) const {
    if (thrown_) {
        std::rethrow_exception(thrown_);
    }
    throw Error("it is not a ZIP file that envrun can read", zip_error_strerror(error));
}

} // namespace envrun
