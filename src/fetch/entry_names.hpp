#pragma once

#include "support/files.hpp"

struct archive;
struct archive_entry;

namespace envrun {

// Each is null where the entry has none.
struct EntryNames {
    const char* path;
    const char* hard_link;
    const char* symbolic_link;
};

void expect_utf8_names(archive* reader);
EntryNames names_of(archive_entry* entry);
// The name that an entry has in the folder that it was unpacked into.
std::string unpacked_name(const Path& folder, const std::string& name);

} // namespace envrun
