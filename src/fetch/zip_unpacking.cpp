#include "fetch/zip_unpacking.hpp"

#include "fetch/zip_file.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"

#include <fmt/format.h>
#include <mutex>

namespace envrun {
namespace {

using Members = std::vector<ZipFile::Member>;

std::string place_of(const ZipFile::Member& member) {
    return TreeWriter::checked_path(member.name == "/" ? "" : member.name);
}

// Threads take turns at the tree, and leave it only to decompress.
void add_member(ZipFile& zip, const ZipFile::Member& member, TreeWriter& tree, std::mutex& turn) {
    using enum ZipFile::Member::Kind;
    const std::string name = place_of(member);
    std::unique_lock lock(turn);
    if (member.kind == folder) {
        tree.add_folder(name);
    } else if (const ByteSource content = zip.content_of(member); member.kind == link) {
        const std::string target(content());
        if (!content().empty()) {
            throw Error(fmt::format("its link `{}` has no target that envrun can read", name));
        }
        tree.add_symbolic_link(name, target);
    } else {
        tree.add_file(name, member.kind == program, member.size, [&](const TreeWriter::Sink& write) {
            for (std::uint64_t offset = 0, length = 1; length > 0; offset += length) {
                lock.unlock();
                const std::string_view block = content();
                lock.lock();
                write(offset, block);
                length = block.size();
            }
        });
    }
}

// Each large one alone, the largest first, and then the rest together. Those of one name keep their order.
std::vector<Members> batches_of(const Members& members) {
    constexpr std::uint64_t large = 16U << 20U;
    std::unordered_map<std::string, int> uses;
    for (const ZipFile::Member& member : members) {
        ++uses[comparable_path(place_of(member))];
    }
    std::vector<Members> batches;
    Members rest;
    for (const ZipFile::Member& member : members) {
        (member.size > large && uses[comparable_path(place_of(member))] == 1 ? batches.emplace_back() : rest)
            .push_back(member);
    }
    std::ranges::sort(batches, std::greater{}, [](const Members& batch) { return batch.front().size; });
    batches.push_back(std::move(rest));
    return batches;
}

} // namespace

void unpack_zip(const WholeFile& whole, TreeWriter& tree) {
    constexpr std::size_t most_threads = 4;
    const WholeFile arrived{[size = whole.size()] { return size; }, whole.read_at};
    ZipFile directory(arrived);
    const std::vector<Members> batches = batches_of(directory.members());
    // libzip can take an empty ZIP file near the end of another for the whole.
    if (batches.front().empty()) {
        throw Error("it is a ZIP file in which envrun finds no members");
    }
    std::mutex turn;
    parallel_for(
        batches.size(),
        [&](std::size_t i) {
            // libzip's handles are each for one thread.
            std::optional<ZipFile> own;
            ZipFile& zip = i == 0 ? directory : own.emplace(arrived);
            for (const ZipFile::Member& member : batches[i]) {
                add_member(zip, member, tree, turn);
            }
        },
        std::min(usable_cores(), most_threads));
}

} // namespace envrun
