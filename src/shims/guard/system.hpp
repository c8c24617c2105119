#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

// The kernel calls that the guard makes. A libc of its own would double each program's start-up time, and
// would have to match every loader that the guard meets.
namespace envrun::guard {

// Keep these in static storage: dlopen is also called on threads with very small stacks.
class Text {
public:
    Text& assign(std::initializer_list<std::string_view> parts);
    Text& append(std::string_view part);
    // Takes out each "name/..", going by the text alone.
    Text& collapse_parents();
    bool read_link(const char* path);
    bool read_file(const char* path);
    [[nodiscard]] std::string_view view() const { return {bytes_, size_}; }
    [[nodiscard]] const char* c_str() const { return bytes_; }

private:
    static constexpr std::size_t capacity = 4096;
    std::size_t size_ = 0;
    char bytes_[capacity + 1] = {};
};

class File {
public:
    explicit File(const char* path);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
    // Returns the number of bytes read.
    std::size_t read_at(std::size_t offset, void* into, std::size_t size) const;
    // The path with no symbolic link in it.
    bool real_path(Text& into) const;
    [[nodiscard]] bool has_entry_matching(std::string_view glob) const;

private:
    long descriptor_;
};

// The real path of the file that is mapped there.
bool file_mapped_at(const void* address, Text& into);
bool exists(const char* path);
// In one step, so that processes can share the file.
void append_to_file(const char* path, std::string_view bytes);
void say(std::initializer_list<std::string_view> parts);
void execute(const char* program, char** arguments, char** variables);
[[noreturn]] void exit_process(int status);

} // namespace envrun::guard
