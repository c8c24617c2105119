#pragma once

#include "resolve/pip/uv.hpp"

// pylock.toml (PEP 751), in which uv gives its answer and takes the last one.
namespace envrun {

// `folder` is where the file lay.
std::vector<Resolved> parse_pylock(const std::string& text, const Path& folder, const Path& project);

std::string format_preferences(const std::vector<LockedBundle>& bundles);

} // namespace envrun
