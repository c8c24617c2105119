#include "fetch/entry_names.hpp"

#include <archive_entry.h>

namespace envrun {

// A tar file's names are kept byte for byte.
void expect_utf8_names(archive* /*reader*/) {}

EntryNames names_of(archive_entry* entry) {
    return {archive_entry_pathname(entry), archive_entry_hardlink(entry), archive_entry_symlink(entry)};
}

std::string unpacked_name(const Path& /*folder*/, const std::string& name) { return name; }

} // namespace envrun
