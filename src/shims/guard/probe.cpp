// Prints the host's glibc version, then exits with 0 only if a lazily bound call has become a direct one.
// Run under the guard, it meets both ways in which an audit module harms programs on older loaders: it does
// not start if probe_library.cpp's thread-local storage no longer fits, and it exits with 1 if every call
// would go through the loader. It uses no start files, which would tie it to the glibc that built it.

#include <cstring>
#include <gnu/libc-version.h>
#include <unistd.h>

extern "C" {

char* probe_storage();

// The linker's table of lazily bound functions follows three reserved entries.
[[gnu::visibility("hidden")]] extern void* volatile offset_table[] asm("_GLOBAL_OFFSET_TABLE_");

static unsigned long sum_of_bindings() {
    constexpr int reserved = 3;
    constexpr int imported_functions = 5;
    unsigned long sum = 0;
    for (int i = reserved; i < reserved + imported_functions; ++i) {
        sum += reinterpret_cast<unsigned long>(offset_table[i]);
    }
    return sum;
}

[[gnu::force_align_arg_pointer]] void probe_main() {
    const char* version = gnu_get_libc_version();
    const bool printed = write(STDOUT_FILENO, version, std::strlen(version)) > 0;
    const unsigned long before = sum_of_bindings();
    probe_storage()[0] = 1;
    _exit(printed && sum_of_bindings() != before ? 0 : 1);
}
}
