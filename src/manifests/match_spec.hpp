#pragma once

#include "manifests/version_range.hpp"

namespace envrun {

// A conda requirement (CEP 29), such as "numpy<2", "pytorch 2.1.* cuda*" or "bioconda::samtools[version='>=1.9']".
class MatchSpec {
public:
    // Throws if the text is no requirement, or needs a feature that envrun lacks.
    explicit MatchSpec(std::string_view text);

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    // Empty unless the requirement names one.
    [[nodiscard]] const std::string& channel() const { return channel_; }
    [[nodiscard]] const VersionRange& versions() const { return versions_; }
    [[nodiscard]] bool matches_build(const std::string& build, std::uint64_t build_number) const;

private:
    void read_version_and_build(std::string_view rest);
    void read_brackets(std::string_view rest);

    std::string text_;
    std::string name_;
    std::string channel_;
    VersionRange versions_;
    std::function<bool(const std::string&)> build_;
    std::function<bool(std::uint64_t)> build_number_;
};

// The name that a requirement in a package's record begins with.
std::string_view package_name_in(std::string_view requirement);

} // namespace envrun
