#pragma once

#include "host/cache.hpp"

namespace envrun {

struct Content {
    std::string sha256;
    std::uint64_t size = 0;
};

Content file_content(const Path& file);

// Of a file, or of a folder's names, links, executable bits and bytes. It is read again only after a change.
Content local_content(const Path& path, const Cache& cache);

// Copies a folder into an empty one, and returns the content of the copy.
Content copy_folder(const Path& from, const Path& to);

} // namespace envrun
