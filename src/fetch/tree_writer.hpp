#pragma once

#include "fetch/tree_record.hpp"

#include <map>
#include <unordered_map>

namespace envrun {

// Fills an empty folder from an archive that is not trusted yet. It knows all that is in the folder, so
// nothing is ever written through a symbolic link. Files are read-only, and dated now because purgers of
// scratch space go by dates; folders stay writable so that `rm -rf` works.
class TreeWriter {
public:
    using Sink = std::function<void(std::uint64_t offset, std::string_view bytes)>;

    // The archive's size: as far as it is known by now, or else once all of it has come.
    using PackedSize = std::function<std::uint64_t(bool waits)>;

    // What it takes is bounded by that size.
    TreeWriter(Path root, PackedSize packed_size) : root_(std::move(root)), packed_size_(std::move(packed_size)) {}

    [[nodiscard]] const Path& root() const { return root_; }

    // The name in the form that the other functions take. Throws if it leads out of the folder.
    static std::string checked_path(std::string_view name);

    // Takes back all that was added.
    void start_over();
    void add_folder(const std::string& name);
    // `size` is what the archive announces; any gaps are zeros.
    void add_file(const std::string& name, bool is_executable, std::uint64_t size,
                  const std::function<void(const Sink&)>& fill);
    void add_symbolic_link(const std::string& name, std::string_view target);
    void add_hard_link(const std::string& name, std::string_view original);

    // Throws if links that are each harmless lead outside together. Where there are no symbolic links, it puts what
    // each leads to in its place. Then it records what the folder holds.
    void finish();

private:
    enum class Kind { folder, file, link };
    Path claim(const std::string& name, Kind kind);
    void copy_in_place_of_link(const std::string& name, const std::string& original);

    [[nodiscard]] std::optional<std::string> follow(std::string folder, std::string_view path, int& steps_left) const;

    void check_size(std::uint64_t more) const;

    Path root_;
    PackedSize packed_size_;
    std::uint64_t unpacked_size_ = 0;
    std::size_t claims_ = 0;
    // By comparable_path.
    std::map<std::string, RecordedFile> files_;
    std::unordered_map<std::string, std::string> link_targets_;
    // By comparable_path.
    std::unordered_map<std::string, Kind> entries_{{"", Kind::folder}};
};

} // namespace envrun
