#include "fetch/entry_names.hpp"

#include "support/windows/system.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace envrun {
namespace {

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return c > 0; });
}

std::wstring folded(std::string_view name) {
    return windows::text_from([text = windows::wide(name)](wchar_t* buffer, DWORD size) {
        return static_cast<DWORD>(
            FoldStringW(MAP_PRECOMPOSED, text.data(), static_cast<int>(text.size()), buffer, static_cast<int>(size)));
    });
}

// A long target in GNU's format escapes the conversion, and stays as its bytes.
const char* link_text(archive_entry* entry, const char* (*as_bytes)(archive_entry*),
                      const char* (*converted)(archive_entry*)) {
    constexpr std::size_t longest_in_header = 100;
    const char* bytes = as_bytes(entry);
    const bool is_unconverted = bytes != nullptr && std::string_view(bytes).size() >= longest_in_header &&
                                !is_ascii(bytes) &&
                                MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, bytes, -1, nullptr, 0) > 0;
    return is_unconverted ? bytes : converted(entry);
}

} // namespace

// libarchive would take them for text in the machine's legacy code page.
void expect_utf8_names(archive* reader) { archive_read_set_options(reader, "hdrcharset=UTF-8"); }

EntryNames names_of(archive_entry* entry) {
    return {archive_entry_pathname_utf8(entry), link_text(entry, archive_entry_hardlink, archive_entry_hardlink_utf8),
            link_text(entry, archive_entry_symlink, archive_entry_symlink_utf8)};
}

// libarchive joins each accent to its letter.
std::string unpacked_name(const Path& folder, const std::string& name) {
    if (is_ascii(name) || entry_exists(folder / name)) {
        return name;
    }
    const std::string parent = unpacked_name(folder, std::string(folder_of(name)));
    for (const std::string& other : list_folder(folder / parent)) {
        if (folded(other) == folded(file_name_of(name))) {
            return parent.empty() ? other : std::string(parent).append("/").append(other);
        }
    }
    return name;
}

} // namespace envrun
