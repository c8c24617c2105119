#pragma once

#include "shims/guard/system.hpp"

namespace envrun::guard {

// What a shared library's dynamic section says. Any other file reads as a library that says nothing.
class SharedLibrary {
public:
    explicit SharedLibrary(const char* path);

    [[nodiscard]] const File& file() const { return file_; }
    // These views last until the next call of the same function.
    [[nodiscard]] std::string_view soname() const;
    [[nodiscard]] std::string_view search_path() const;
    [[nodiscard]] bool is_for_this_machine() const { return is_for_this_machine_; }
    // Unlike DT_RPATH, that does not serve the libraries which it loads.
    [[nodiscard]] bool has_runpath() const { return has_runpath_; }
    // NVIDIA's stub exports the driver's hundreds of functions, yet imports nothing to carry them out.
    [[nodiscard]] bool looks_like_driver_stub() const;

private:
    std::string_view string_at(std::size_t index, char* buffer, std::size_t size) const;

    File file_;
    std::size_t strings_offset_ = 0;
    std::size_t strings_size_ = 0;
    std::size_t soname_index_ = 0;
    std::size_t search_path_index_ = 0;
    bool is_for_this_machine_ = false;
    bool has_runpath_ = false;
    bool imports_ = false;
};

} // namespace envrun::guard
