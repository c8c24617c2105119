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
    // As they were written; empty where there is none.
    [[nodiscard]] const std::string& version_text() const { return version_text_; }
    [[nodiscard]] const std::string& build_text() const { return build_text_; }
    [[nodiscard]] const std::string& build_number_text() const { return build_number_text_; }
    [[nodiscard]] const VersionRange& versions() const { return versions_; }
    [[nodiscard]] bool matches_build(const std::string& build, std::uint64_t build_number) const;
    // A channel that is given as an address has the name that the address ends with.
    [[nodiscard]] bool matches_channel(const std::string& channel) const;
    // One manifest serves both platforms, so linux-64 and win-64 each stand for the one that is being locked.
    [[nodiscard]] bool matches_subdir(std::string_view subdir) const;

private:
    void set_channel(std::string_view channel);
    void settle_subdir();
    void set_version(std::string_view version);
    void set_build(std::string_view build);
    void set_build_number(std::string_view pattern);
    void read_version_and_build(std::string_view rest);
    void read_brackets(std::string_view rest);

    std::string text_;
    std::string name_;
    std::string channel_;
    std::string subdir_;
    bool takes_noarch_ = true;
    bool takes_platform_ = true;
    std::string version_text_;
    std::string build_text_;
    std::string build_number_text_;
    VersionRange versions_;
    std::function<bool(const std::string&)> is_channel_;
    std::function<bool(const std::string&)> build_;
    std::function<bool(std::uint64_t)> build_number_;
};

// Whether it names one of the folders of a channel.
bool is_subdir(std::string_view name);

// The name that a requirement in a package's record has.
std::string_view package_name_in(std::string_view requirement);

} // namespace envrun
