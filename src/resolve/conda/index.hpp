#pragma once

#include "support/files.hpp"

#include <memory>
#include <unordered_map>

namespace envrun {

// A channel's repodata.json for one platform, kept grouped by package name. A solve then parses only the few
// hundred names that it reaches, out of tens of thousands.
class Index {
public:
    // Converts repodata.json. `version` is what to ask the source in order to learn whether it has changed.
    static void store(const Path& file, std::string repodata, const std::string& version);
    // Nothing if there is no such file, or it is of another format.
    static std::optional<Index> load(const Path& file);

    [[nodiscard]] std::string_view version() const { return version_; }
    // A JSON object from file name to record; empty if the index lacks the name.
    [[nodiscard]] std::string_view records_of(std::string_view name) const;
    [[nodiscard]] Strings names() const;
    // Where its packages lie, if not beside it.
    [[nodiscard]] std::string base_url() const;
    // The channel that it says it builds on (CEP 42), as "../conda-forge".
    [[nodiscard]] std::string base_channel() const;

private:
    std::shared_ptr<MappedFile> file_;
    std::string_view version_;
    std::unordered_map<std::string_view, std::string_view> records_;
};

} // namespace envrun
