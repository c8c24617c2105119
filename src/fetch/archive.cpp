#include "fetch/archive.hpp"

#include "fetch/archive_reader.hpp"
#include "fetch/entry_names.hpp"
#include "fetch/gzip.hpp"
#include "fetch/parallel_bzip2.hpp"
#include "fetch/window_size.hpp"
#include "fetch/zip_file.hpp"
#include "fetch/zip_unpacking.hpp"
#include "support/error.hpp"

#include <archive_entry.h>
#include <fmt/format.h>
#include <memory>
#include <set>
#include <utility>

namespace envrun {
namespace {

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

// A stream whose first bytes can be looked at before it is read.
struct Peeked {
    explicit Peeked(const ByteSource& stream, std::size_t length = 512) : rest(stream) {
        for (std::string_view block; start.size() < length && !(block = stream()).empty();) {
            start += block;
        }
    }

    [[nodiscard]] ByteSource from(std::size_t offset) const {
        return
            [this, first = tail(start, offset)]() mutable { return first.empty() ? rest() : std::exchange(first, {}); };
    }

    // A plain tar file begins with a name, which may look like any other file's mark.
    [[nodiscard]] bool is_marked(std::string_view pattern) const {
        return matches_any_glob(head(start, 10), pattern) && !has_tar_checksum();
    }

    [[nodiscard]] bool has_tar_checksum() const {
        constexpr std::size_t field = 148;
        unsigned sum = 0;
        for (std::size_t i = 0; i < 512 && i < start.size(); ++i) {
            sum += i >= field && i < field + 8 ? unsigned{' '} : static_cast<unsigned char>(start[i]);
        }
        return contains(head(tail(start, field), 8), fmt::format("{:o}", sum));
    }

    const ByteSource& rest;
    std::string start;
};

constexpr std::string_view zip_marks = "PK\3\4*:PK\5\6*:PK\7\10PK*:PK00PK*";

// Gives the name under which to unpack an entry, or nothing to pass it over.
using Placer = std::function<std::string(const std::string& name, archive_entry* entry, ArchiveReader& reader)>;

std::string as_it_is(const std::string& name, archive_entry* /*entry*/, ArchiveReader& /*reader*/) { return name; }

// How a conda package was built and tested often has links to its builder's disk.
Placer without_links_of_the_build() {
    return [dropped = std::set<std::string>()](const std::string& name, archive_entry* entry, ArchiveReader&) mutable {
        if (archive_entry_filetype(entry) == AE_IFLNK &&
            matches_any_glob(name, "info/recipe/*:info/test/*:info/tests/*")) {
            dropped.insert(name);
        }
        return dropped.contains(name) ? "" : name;
    };
}

void add_link(const std::string& name, archive_entry* entry, ArchiveReader& tar, TreeWriter& tree,
              const Placer& place) {
    const EntryNames names = names_of(entry);
    if (names.hard_link == nullptr) {
        if (text_of(names.symbolic_link).empty()) {
            throw Error(fmt::format("its link `{}` has no target that envrun can read", name));
        }
        tree.add_symbolic_link(name, names.symbolic_link);
    } else if (archive_entry_size(entry) > 0) {
        throw Error(fmt::format("its entry `{}` is a hard link with content of its own", name));
    } else if (const std::string original = place(TreeWriter::checked_path(names.hard_link), entry, tar);
               !original.empty()) {
        tree.add_hard_link(name, original);
    }
}

void unpack_entries(ArchiveReader& tar, TreeWriter& tree, const Placer& place) {
    while (archive_entry* entry = tar.next_entry()) {
        const EntryNames names = names_of(entry);
        if (names.path == nullptr) {
            throw Error("it has an entry whose name cannot be read");
        }
        const std::string name = place(TreeWriter::checked_path(names.path), entry, tar);
        if (name.empty()) {
            continue;
        }
        // libarchive would skip so many bytes, and the entries in them.
        if (tar.is_pax() && archive_entry_size(entry) > 0 &&
            has(std::array<unsigned, 2>{AE_IFDIR, AE_IFLNK}, archive_entry_filetype(entry))) {
            throw Error(fmt::format("its entry `{}` is a folder or a link, and yet has a size", name));
        }
        if (names.hard_link != nullptr || archive_entry_filetype(entry) == AE_IFLNK) {
            add_link(name, entry, tar, tree, place);
        } else if (archive_entry_filetype(entry) == AE_IFDIR || text_of(names.path).ends_with('/')) {
            tree.add_folder(name);
        } else if (archive_entry_filetype(entry) == AE_IFREG) {
            tree.add_file(name, (archive_entry_perm(entry) & 0111) != 0,
                          static_cast<std::uint64_t>(archive_entry_size(entry)), [&](const TreeWriter::Sink& write) {
                              for (auto block = tar.next_block(); !block.second.empty(); block = tar.next_block()) {
                                  write(block.first, block.second);
                              }
                          });
        } else {
            throw Error(fmt::format("its entry `{}` is neither a file, a folder nor a link", name));
        }
    }
}

void unpack_tar(const ByteSource& source, TreeWriter& tree, const ClaimMemory& claim, const Placer& place,
                ArchiveReader::Format format = ArchiveReader::Format::tar) {
    const Peeked stream(source);
    const std::uint64_t window = window_size(stream.start);
    ArchiveReader tar(format, stream.is_marked("BZh?1AY&SY")  ? parallel_bzip2(stream.from(0))
                              : stream.is_marked("\x1F\x8B*") ? gunzipped(stream.from(0))
                                                              : stream.from(0));
    std::uint64_t unpacked = 0;
    unpack_entries(tar, tree, [&](const std::string& name, archive_entry* entry, ArchiveReader& reader) {
        constexpr std::uint64_t usual_window = 8U << 20U;
        constexpr std::uint64_t tar_header = 512;
        unpacked += tar_header + static_cast<std::uint64_t>(archive_entry_size(entry));
        if (std::min(unpacked, window) > usual_window) {
            claim(window);
        }
        return place(name, entry, reader);
    });
}

// A makeself file is a shell script of a stated number of lines, and then a tar file.
void unpack_makeself(const ByteSource& source, TreeWriter& tree, const ClaimMemory& claim, const Placer& place) {
    constexpr std::size_t longest_script = 256UL * 1024;
    const Peeked stream(source, longest_script);
    const std::string& start = stream.start;
    std::optional<std::uint64_t> lines;
    for (const std::string_view marker : {"\nskip=\"", "offset=`head -n "}) {
        const std::string_view after = tail(tail(start, start.find(marker)), marker.size());
        lines = lines ? lines : parse_number(head(after, after.find_first_not_of("0123456789")));
    }
    if (!lines) {
        throw Error("it is a script, but not a self-extracting archive that envrun can read", "",
                    "install it by hand, and name the folder as a bundle's `path`");
    }
    std::string_view payload = start;
    for (std::uint64_t line = 0; line < *lines && !payload.empty(); ++line) {
        take_field(payload, '\n');
    }
    // Something else may follow what it says are its own bytes.
    std::string_view sizes = tail(tail(start, start.find("\nfilesizes=\"")), 12);
    std::uint64_t left = sizes.empty() ? UINT64_MAX : 0;
    for (const std::string& size : words(take_field(sizes, '"'))) {
        left += parse_number(size).value_or(0);
    }
    const ByteSource rest = stream.from(start.size() - payload.size());
    const ByteSource own_bytes = [&] {
        const std::string_view bytes = left > 0 ? head(rest(), left) : "";
        left -= bytes.size();
        return bytes;
    };
    unpack_tar(own_bytes, tree, claim, place, ArchiveReader::Format::tars_to_the_end);
}

// NVIDIA's installers also hold the driver, samples and gigabytes of profilers. Up to CUDA 10.0 the toolkit is a
// second installer inside the first.
void unpack_installer(const ByteSource& source, TreeWriter& tree, const ClaimMemory& claim) {
    constexpr std::string_view unwanted =
        "run_files/*.run:builds/*.run:builds/*nsight*:builds/*Nsight*:builds/*nvvp*:builds/cuda?samples*:"
        "builds/cuda_demo_suite*:builds/cuda_documentation*:builds/*/doc/*:builds/integration*";
    const auto inside_toolkit = [&](const std::string& name, archive_entry*, ArchiveReader&) {
        return name.empty() || matches_any_glob("builds/toolkit/" + name, unwanted) ? "" : "builds/toolkit/" + name;
    };
    unpack_makeself(source, tree, claim, [&](const std::string& name, archive_entry*, ArchiveReader& reader) {
        if (matches_glob(name, "run_files/cuda-linux*.run")) {
            unpack_makeself([&] { return reader.next_block().second; }, tree, claim, inside_toolkit);
        }
        return matches_any_glob(name, unwanted) ? "" : name;
    });
}

// SHA-256 covers the bytes already, so ZIP's checksums are needed only where they mark an entry's end.
bool announces_sizes(std::string_view start) {
    constexpr std::size_t flags_offset = 6;
    constexpr char sizes_follow_data = 8;
    return start.size() > flags_offset && (start[flags_offset] & sizes_follow_data) == 0;
}

bool is_part_of_package(std::string_view member) { return matches_any_glob(member, "info-*.tar.zst:pkg-*.tar.zst"); }

// The members are unpacked as they arrive. Only the directory at the end says for certain what they are, so where it
// disagrees, that is done again.
void unpack_conda_zip(const Peeked& stream, const WholeFile& whole, TreeWriter& tree, const ClaimMemory& claim) {
    Strings met;
    // Where the file would end at the latest, if a directory of just these came next.
    std::uint64_t end = 128;
    std::optional<Error> failure;
    try {
        ArchiveReader zip(announces_sizes(stream.start) ? ArchiveReader::Format::zip_without_checksums
                                                        : ArchiveReader::Format::zip,
                          stream.from(0));
        while (archive_entry* entry = zip.next_entry()) {
            const std::string_view name = text_of(names_of(entry).path);
            end += name.size() + 100;
            if (is_part_of_package(name)) {
                met.emplace_back(name);
                unpack_tar([&] { return zip.next_block().second; }, tree, claim, without_links_of_the_build());
            }
        }
        end += zip.position();
    } catch (const Error& error) {
        failure = error;
    }
    ZipFile zip(whole);
    std::vector<ZipFile::Member> parts = zip.members();
    const bool is_listed = !parts.empty();
    std::erase_if(parts, [](const ZipFile::Member& member) { return !is_part_of_package(member.name); });
    const auto [unlisted, unmet] = std::ranges::mismatch(met, parts, {}, {}, &ZipFile::Member::name);
    if (failure && (!is_listed || (failure->kind() != Error::Kind::unreadable && unlisted == met.end()))) {
        throw Error(*failure);
    }
    if (is_listed && (failure || unlisted != met.end() || unmet != parts.end() || whole.size() > end)) {
        tree.start_over();
        for (const ZipFile::Member& part : parts) {
            unpack_tar(zip.content_of(part), tree, claim, without_links_of_the_build());
        }
    }
}

} // namespace

void unpack_conda_package(const ByteSource& source, const WholeFile& whole, TreeWriter& tree,
                          const ClaimMemory& claim) {
    if (const Peeked stream(source); stream.is_marked(zip_marks)) {
        unpack_conda_zip(stream, whole, tree, claim);
    } else {
        unpack_tar(stream.from(0), tree, claim, without_links_of_the_build());
    }
    tree.finish();
    if (!path_exists(tree.root() / "info/index.json")) {
        throw Error("it is not a conda package", "it has no info/index.json");
    }
}

void unpack_archive(const ByteSource& source, const WholeFile& whole, TreeWriter& tree, const ClaimMemory& claim) {
    const Peeked stream(source);
    if (stream.start.empty()) {
        throw Error("it is an empty file");
    }
    if (stream.is_marked(zip_marks)) {
        unpack_zip(whole, tree);
    } else if (stream.is_marked("#!*")) {
        unpack_installer(stream.from(0), tree, claim);
    } else {
        // Its hash may have been taken after it was damaged, so its own checksums at the end count.
        unpack_tar(stream.from(0), tree, claim, as_it_is, ArchiveReader::Format::tars_to_the_end);
    }
    tree.finish();
}

} // namespace envrun
