#include "fetch/entry_names.hpp"

#include "support/windows/system.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace envrun {

// libarchive would take them for text in the machine's legacy code page.
void expect_utf8_names(archive* reader) { archive_read_set_options(reader, "hdrcharset=UTF-8"); }

EntryNames names_of(archive_entry* entry) {
    return {archive_entry_pathname_utf8(entry), archive_entry_hardlink_utf8(entry), archive_entry_symlink_utf8(entry)};
}

// libarchive joins each accent to its letter.
std::string unpacked_name(const Path& folder, const std::string& name) {
    if (std::ranges::all_of(name, [](char c) { return c > 0; }) || entry_exists(folder / name)) {
        return name;
    }
    return windows::narrow(windows::text_from([text = windows::wide(name)](wchar_t* buffer, DWORD size) {
        return static_cast<DWORD>(
            FoldStringW(MAP_PRECOMPOSED, text.data(), static_cast<int>(text.size()), buffer, static_cast<int>(size)));
    }));
}

} // namespace envrun
