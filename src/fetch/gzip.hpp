#pragma once

#include "fetch/byte_source.hpp"

namespace envrun {

// libarchive does not check gzip's checksums.
ByteSource gunzipped(ByteSource compressed);

} // namespace envrun
