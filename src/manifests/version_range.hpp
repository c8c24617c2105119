#pragma once

#include "manifests/version.hpp"

#include <functional>

namespace envrun {

// A conda version specifier (CEP 29), such as ">=1.2,<2|3.*".
class VersionRange {
public:
    // Throws if the text is no specifier.
    explicit VersionRange(std::string_view text = "*");

    [[nodiscard]] bool contains(const Version& version) const { return test_(version); }

private:
    std::function<bool(const Version&)> test_;
};

// Conda's matching of build strings and the like: a glob, or a regular expression between ^ and $, in any case.
std::function<bool(const std::string&)> text_matcher(std::string_view pattern);

} // namespace envrun
