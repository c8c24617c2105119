#include "shims/guard/system.hpp"

#include "shims/slices.hpp"

#include <cstdint>
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace envrun::guard {
namespace {

template <class A, class B = long, class C = long>
long call_kernel(long number, A first, B second = 0, C third = 0, long fourth = 0) {
    long result = 0;
    asm volatile("mov %5, %%r10; syscall"
                 : "=a"(result)
                 : "a"(number), "D"(first), "S"(second), "d"(third), "r"(fourth)
                 : "rcx", "r10", "r11", "memory");
    return result;
}

// The process's own entries are gone once its first thread has ended. Kernels before 3.17 have no others.
std::string_view own_entries() {
    static int has_threads_own = -1;
    has_threads_own = has_threads_own < 0 ? static_cast<int>(exists("/proc/thread-self")) : has_threads_own;
    return has_threads_own != 0 ? "/proc/thread-self" : "/proc/self";
}

} // namespace

Text& Text::assign(std::initializer_list<std::string_view> parts) {
    size_ = 0;
    bytes_[0] = '\0';
    for (const std::string_view part : parts) {
        append(part);
    }
    return *this;
}

Text& Text::append(std::string_view part) {
    for (const char c : head(part, capacity - size_)) {
        bytes_[size_++] = c;
    }
    bytes_[size_] = '\0';
    return *this;
}

Text& Text::collapse_parents() {
    std::string_view rest = view();
    // Writing never overtakes reading.
    for (size_ = 0; !rest.empty();) {
        const std::string_view part = head(rest, rest.find('/', 1));
        rest.remove_prefix(part.size());
        if (part == "/.." && contains(view(), "/")) {
            size_ = folder_of(view()).size();
        } else if (part != "/." && part != "/") {
            for (const char c : part) {
                bytes_[size_++] = c;
            }
        }
    }
    bytes_[size_] = '\0';
    return *this;
}

bool Text::read_link(const char* path) {
    const long length = call_kernel(SYS_readlink, path, &bytes_[0], capacity);
    size_ = length > 0 ? static_cast<std::size_t>(length) : 0;
    bytes_[size_] = '\0';
    return length > 0;
}

bool Text::read_file(const char* path) {
    size_ = File(path).read_at(0, bytes_, capacity);
    bytes_[size_] = '\0';
    return size_ > 0;
}

File::File(const char* path) : descriptor_(call_kernel(SYS_openat, long{AT_FDCWD}, path, long{O_RDONLY | O_CLOEXEC})) {}

File::~File() {
    if (is_open()) {
        call_kernel(SYS_close, descriptor_);
    }
}

std::size_t File::read_at(std::size_t offset, void* into, std::size_t size) const {
    const long length = call_kernel(SYS_pread64, descriptor_, into, size, static_cast<long>(offset));
    return length > 0 ? static_cast<std::size_t>(length) : 0;
}

bool File::real_path(Text& into) const {
    char digits[20] = {};
    std::size_t first = sizeof digits;
    for (long rest = descriptor_; rest > 0 || first == sizeof digits; rest /= 10) {
        digits[--first] = static_cast<char>('0' + rest % 10);
    }
    static Text link;
    return into.read_link(link.assign({own_entries(), "/fd/", {&digits[first], sizeof digits - first}}).c_str());
}

bool File::has_entry_matching(std::string_view glob) const {
    alignas(dirent64) static char entries[8192];
    for (long size = 0; (size = call_kernel(SYS_getdents64, descriptor_, &entries[0], sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
            if (matches_glob(entry->d_name, glob)) {
                return true;
            }
            at += entry->d_reclen;
        }
    }
    return false;
}

bool file_mapped_at(const void* address, Text& into) {
    const auto take_hex = [](std::string_view& rest, char end) {
        std::uintptr_t number = 0;
        for (const char digit : take_field(rest, end)) {
            number = 16 * number + std::string_view("0123456789abcdef").find(digit);
        }
        return number;
    };
    const auto wanted = reinterpret_cast<std::uintptr_t>(address);
    const File maps(into.assign({own_entries(), "/maps"}).c_str());
    static char block[8192];
    for (std::size_t offset = 0, whole_lines = 1; whole_lines > 0; offset += whole_lines) {
        std::string_view lines(block, maps.read_at(offset, block, sizeof block));
        whole_lines = lines.rfind('\n') + 1;
        for (lines = head(lines, whole_lines); !lines.empty();) {
            // "7f00-7f10 r--p 00000000 fe:00 1234    /usr/lib/libc.so.6"
            std::string_view line = take_field(lines, '\n');
            if (take_hex(line, '-') <= wanted && wanted < take_hex(line, ' ')) {
                return !into.assign({tail(line, line.find('/'))}).view().empty();
            }
        }
    }
    return false;
}

bool exists(const char* path) { return call_kernel(SYS_access, path, long{F_OK}) == 0; }

void append_to_file(const char* path, std::string_view bytes) {
    if (const long file = call_kernel(SYS_openat, long{AT_FDCWD}, path, long{O_WRONLY | O_APPEND | O_CLOEXEC});
        file >= 0) {
        call_kernel(SYS_write, file, bytes.data(), bytes.size());
        call_kernel(SYS_close, file);
    }
}

void say(std::initializer_list<std::string_view> parts) {
    static Text line;
    line.assign({"envrun: "});
    for (const std::string_view part : parts) {
        line.append(part);
    }
    line.append("\n");
    call_kernel(SYS_write, long{STDERR_FILENO}, line.c_str(), line.view().size());
}

void execute(const char* program, char** arguments, char** variables) {
    call_kernel(SYS_execve, program, arguments, variables);
}

void exit_process(int status) {
    call_kernel(SYS_exit_group, long{status});
    __builtin_unreachable();
}

} // namespace envrun::guard
