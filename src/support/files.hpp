#pragma once

#include "support/text.hpp"

#include <filesystem>
#include <functional>
#include <span>

// Every function that fails throws an Error that names the file.
namespace envrun {

namespace fs = std::filesystem;
using Path = fs::path;

inline constexpr unsigned mode_writable = 0666;
inline constexpr unsigned mode_read_only = 0444;
inline constexpr unsigned mode_executable = 0555;

class File {
public:
    // Nothing if the file does not exist.
    static std::optional<File> open_if_present(const Path& path);
    static File open(const Path& path);
    // Fails if anything, a symbolic link included, is there already.
    static File create(const Path& path, unsigned mode);
    // A file without a name, which is gone once closed, however the process ends.
    static File create_temporary(const Path& folder);

    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] bool is_executable() const;
    // Returns the number of bytes read: 0 at the end.
    [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
    [[nodiscard]] std::string read_all(std::uint64_t limit = UINT64_MAX) const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    void resize(std::uint64_t size) const;
    // Network file systems report a full disk only here.
    void close();

private:
    friend class MappedFile;
    friend class FileLock;
    friend class FileSharer;
    File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

    int descriptor_;
    std::string name_;
};

class MappedFile {
public:
    explicit MappedFile(const File& file);
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile();

    [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

private:
    void* address_ = nullptr;
    std::size_t size_;
};

// Only saves duplicate work: where the file system cannot lock, it holds nothing and does not complain.
class FileLock {
public:
    FileLock(const Path& path, const std::function<void()>& before_waiting);

private:
    File file_;
};

// Gives files a second name at no cost in space: by reflink, else by hard link, else by copying after all.
class FileSharer {
public:
    FileSharer() = default;
    // Tries once whether the file system of `scratch_folder` has reflinks.
    explicit FileSharer(const Path& scratch_folder);
    void share(const Path& from, const Path& to) const;

private:
    bool has_reflinks_ = false;
};

// Follows symbolic links.
bool path_exists(const Path& path);
bool path_exists(const std::string& path);
// These do not follow a symbolic link.
bool entry_exists(const Path& path);
bool is_plain_file(const std::string& path);
// Changes when the file does; empty if there is none.
std::string file_stamp(const Path& path);
bool is_writable(const Path& path);
bool is_owned_by_this_user(const Path& path);
bool is_owned_by_administrator(const Path& path);
// The names in a folder, sorted; none if it cannot be read.
Strings list_folder(const Path& folder);

// Returns false if something is there already.
bool make_folder(const Path& path);
void make_folders(const Path& path);
void make_symbolic_link(const Path& target, const Path& link);

std::string read_file(const Path& path);
std::optional<std::string> read_file_if_present(const Path& path, std::uint64_t limit = UINT64_MAX);
void write_new_file(const Path& path, std::string_view bytes, unsigned mode);
// Readers see the old content or the new, never a part.
void replace_file(const Path& path, std::string_view bytes);
// A name that no other process, on this machine or another, will choose.
std::string unique_name();

// A folder that is removed, with all in it, unless the work in it is finished.
class WorkFolder {
public:
    // Takes over a folder that the caller has just made.
    explicit WorkFolder(Path path) : path_(std::move(path)) {}
    static WorkFolder make_in(const Path& parent);
    WorkFolder(const WorkFolder&) = delete;
    WorkFolder& operator=(const WorkFolder&) = delete;
    ~WorkFolder();

    [[nodiscard]] const Path& path() const { return path_; }
    void keep() { kept_ = true; }
    // Moves it in one step. If another process has published the same, theirs stays.
    void publish_as(const Path& destination);

private:
    Path path_;
    bool kept_ = false;
};

} // namespace envrun
