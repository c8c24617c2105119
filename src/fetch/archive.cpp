#include "fetch/archive.hpp"

#include "fetch/tree_writer.hpp"
#include "support/error.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <memory>
#include <utility>

namespace envrun {
namespace {

class ArchiveReader {
public:
    enum class Format { zip, zip_without_checksums, tar, zstd };

    ArchiveReader(Format format, ByteSource source) : source_(std::move(source)) {
        archive* reader = archive_.get();
        if (format == Format::tar) {
            archive_read_support_format_tar(reader);
            archive_read_support_filter_bzip2(reader);
            archive_read_support_filter_zstd(reader);
        } else if (format == Format::zstd) {
            archive_read_support_format_raw(reader);
            archive_read_support_filter_zstd(reader);
        } else {
            archive_read_support_format_zip_streamable(reader);
            archive_read_set_format_option(reader, "zip", "ignorecrc32", format == Format::zip ? nullptr : "1");
        }
        check(archive_read_open(reader, this, nullptr, read_source, nullptr));
    }

    // Null at the end.
    archive_entry* next_entry() {
        archive_entry* entry = nullptr;
        return check(archive_read_next_header(archive_.get(), &entry)) ? entry : nullptr;
    }

    // The current entry's next bytes, and where in it they belong; nothing at its end.
    std::pair<std::uint64_t, std::string_view> next_block() {
        const void* bytes = nullptr;
        std::size_t size = 0;
        la_int64_t offset = 0;
        while (size == 0 && check(archive_read_data_block(archive_.get(), &bytes, &size, &offset))) {
        }
        return {static_cast<std::uint64_t>(offset), {static_cast<const char*>(bytes), size}};
    }

private:
    static la_ssize_t read_source(archive* /*reader*/, void* self, const void** bytes) {
        auto& reader = *static_cast<ArchiveReader*>(self);
        try {
            const std::string_view block = reader.source_();
            *bytes = block.data();
            return static_cast<la_ssize_t>(block.size());
        } catch (...) {
            reader.thrown_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    // A warning is let through: it comes with each name that is not ASCII, which is kept byte for byte.
    bool check(int result) {
        if (thrown_) {
            std::rethrow_exception(thrown_);
        }
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN && result != ARCHIVE_EOF) {
            const char* message = archive_error_string(archive_.get());
            throw Error("it is not a valid archive", message != nullptr ? message : "");
        }
        return result != ARCHIVE_EOF;
    }

    ByteSource source_;
    std::exception_ptr thrown_;
    std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
};

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

// How the package was built and tested, which often has links to its builder's disk.
bool is_build_record(std::string_view name) { return matches_any_glob(name, "info/recipe/*:info/test/*:info/tests/*"); }

void unpack_tar(const ByteSource& source, TreeWriter& tree) {
    ArchiveReader tar(ArchiveReader::Format::tar, source);
    while (archive_entry* entry = tar.next_entry()) {
        const std::string name = TreeWriter::checked_path(text_of(archive_entry_pathname(entry)));
        if (is_build_record(name) && archive_entry_filetype(entry) != AE_IFREG) {
            continue;
        }
        if (const char* original = archive_entry_hardlink(entry)) {
            tree.add_hard_link(name, original);
        } else if (archive_entry_filetype(entry) == AE_IFDIR) {
            tree.add_folder(name);
        } else if (archive_entry_filetype(entry) == AE_IFLNK) {
            tree.add_symbolic_link(name, text_of(archive_entry_symlink(entry)));
        } else if (archive_entry_filetype(entry) == AE_IFREG) {
            File file = tree.add_file(name, (archive_entry_perm(entry) & 0111) != 0);
            for (auto block = tar.next_block(); !block.second.empty(); block = tar.next_block()) {
                file.write_at(block.first, block.second);
            }
            if (archive_entry_sparse_count(entry) > 0) {
                file.resize(static_cast<std::uint64_t>(archive_entry_size(entry)));
            }
            file.close();
        } else {
            throw Error(fmt::format("its entry `{}` is neither a file, a folder nor a link", name));
        }
    }
}

// SHA-256 covers the bytes already, so ZIP's checksums are needed only where they mark an entry's end.
bool announces_sizes(std::string_view start) {
    constexpr std::size_t flags_offset = 6;
    constexpr char sizes_follow_data = 8;
    return start.size() > flags_offset && (start[flags_offset] & sizes_follow_data) == 0;
}

} // namespace

void unpack_conda_package(std::string_view file_name, const ByteSource& source, const Path& folder) {
    TreeWriter tree(folder);
    if (file_name.ends_with(".conda")) {
        std::string_view start = source();
        ArchiveReader zip(announces_sizes(start) ? ArchiveReader::Format::zip_without_checksums
                                                 : ArchiveReader::Format::zip,
                          [&] { return start.empty() ? source() : std::exchange(start, {}); });
        while (archive_entry* entry = zip.next_entry()) {
            if (text_of(archive_entry_pathname(entry)).ends_with(".tar.zst")) {
                unpack_tar([&] { return zip.next_block().second; }, tree);
            }
        }
    } else {
        unpack_tar(source, tree);
    }
    tree.check_link_chains();
    if (!path_exists(folder / "info/index.json")) {
        throw Error("it is not a conda package", "it has no info/index.json");
    }
}

std::string decompress_zstd(std::string_view bytes, std::size_t limit) {
    constexpr std::size_t usual_ratio = 12;
    std::string content;
    content.reserve(std::min(bytes.size() * usual_ratio, limit));
    ArchiveReader reader(ArchiveReader::Format::zstd, [&] { return std::exchange(bytes, {}); });
    reader.next_entry();
    for (auto block = reader.next_block(); !block.second.empty(); block = reader.next_block()) {
        if (content.append(block.second).size() > limit) {
            throw Error("it unpacks to more than the limit of " + human_size(limit));
        }
    }
    return content;
}

} // namespace envrun
