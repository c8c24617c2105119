#pragma once

#include "host/cache.hpp"
#include "support/process.hpp"

// The folders and files on this machine that a manifest names as bundles.
namespace envrun {

struct LocalFile {
    std::string name; // relative to the folder
    // Set for a symbolic link that stays within the folder. One that leaves it counts as the file that it leads to.
    std::string link_target;
};

// Sorted. Throws if there is no such folder.
std::vector<LocalFile> list_local_files(const Path& folder);

// Where the hash of a file's or folder's content is remembered. It changes with the size or date of any file.
std::string content_record_name(const Path& path);

// `written` may be relative to the project, or begin with ~.
Path local_bundle_path(std::string_view written, const Path& project, const Variables& variables);

} // namespace envrun
