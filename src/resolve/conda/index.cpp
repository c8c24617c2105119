#include "resolve/conda/index.hpp"

#include "support/json.hpp"

#include <fmt/format.h>

// The file is: the format's name; the version; a line `NAME LENGTH` for each package; an empty line; and then
// each package's records, in the same order.
namespace envrun {
namespace {

constexpr std::string_view format_line = "envrun index 2";

// No package can have it.
constexpr const char* info_name = "!info";

// "numpy" for numpy-1.26.4-py310_0.conda.
std::string_view package_name_of(std::string_view file_name) {
    const std::string_view with_version = head(file_name, file_name.rfind('-'));
    return head(with_version, with_version.rfind('-'));
}

// The pieces of one JSON object, which stay in the document until they are written.
struct Group {
    void add(std::string opening, std::string_view source) {
        size += opening.size() + source.size();
        pieces.emplace_back(std::move(opening), source);
    }

    std::vector<std::pair<std::string, std::string_view>> pieces;
    // With the brace that closes it.
    std::size_t size = 1;
};

std::unordered_map<std::string, Group> group_by_package(std::string& repodata) {
    std::unordered_map<std::string, Group> groups;
    // An empty file is an index of nothing (CEP 36).
    if (trim(repodata).empty()) {
        return groups;
    }
    scan_json_objects(repodata, [&](const std::vector<std::string_view>& keys, const auto& source) {
        if (keys[0] == "info") {
            const std::string_view info = source();
            (groups[info_name] = {}).add("", head(info, info.rfind('}')));
            return false;
        }
        // Under v3 (CEP 48) the extension is a level of its own.
        const bool is_v3 = keys[0] == "v3";
        if (keys.size() < (is_v3 ? 3U : 2U)) {
            return is_v3 || keys[0] == "packages" || keys[0] == "packages.conda";
        }
        const std::string name = is_v3 ? fmt::format("{}.{}", keys[2], keys[1]) : std::string(keys[1]);
        if (std::ranges::none_of(name, [](char c) { return c == ' ' || c == '\n' || c == '"' || c == '\\'; })) {
            Group& group = groups[std::string(package_name_of(name))];
            group.add(fmt::format("{}\"{}\":", group.pieces.empty() ? '{' : ',', name), source());
        }
        return false;
    });
    return groups;
}

} // namespace

void Index::store(const Path& file, std::string repodata, const std::string& version) {
    const std::unordered_map<std::string, Group> groups = group_by_package(repodata);
    std::string pending = fmt::format("{}\n{}\n", format_line, version);
    for (const auto& [name, group] : groups) {
        pending += fmt::format("{} {}\n", name, group.size);
    }
    pending += '\n';
    replace_file(file, [&](const File& output) {
        constexpr std::size_t block_size = 256U << 10U;
        std::uint64_t written = 0;
        for (const auto& [name, group] : groups) {
            for (const auto& [opening, source] : group.pieces) {
                pending.append(opening).append(source);
            }
            if ((pending += '}').size() >= block_size) {
                output.write_at(written, pending);
                written += pending.size();
                pending.clear();
            }
        }
        output.write_at(written, pending);
    });
}

std::optional<Index> Index::load(const Path& file) {
    const std::optional<File> opened = File::open_if_present(file);
    if (!opened) {
        return std::nullopt;
    }
    Index index;
    index.file_ = std::make_shared<MappedFile>(*opened);
    std::string_view directory = index.file_->bytes();
    if (take_field(directory, '\n') != format_line) {
        return std::nullopt;
    }
    index.version_ = head(directory, directory.find('\n'));
    std::string_view records = tail(directory, directory.find("\n\n", index.version_.size()) + 2);
    take_field(directory, '\n');
    for (std::string_view line; !(line = take_field(directory, '\n')).empty();) {
        const std::size_t space = line.rfind(' ');
        const std::uint64_t length = parse_number(tail(line, space + 1)).value_or(UINT64_MAX);
        if (length > records.size()) {
            return std::nullopt;
        }
        index.records_.emplace(head(line, space), head(records, length));
        records.remove_prefix(length);
    }
    return index;
}

std::string_view Index::records_of(std::string_view name) const {
    const auto found = records_.find(name);
    return found != records_.end() ? found->second : std::string_view();
}

std::string Index::base_url() const {
    const std::string_view info = records_of(info_name);
    return info.empty() ? "" : std::string(JsonDocument(info).root().text("base_url"));
}

std::string Index::base_channel() const {
    const std::string_view info = records_of(info_name);
    return info.empty() ? "" : std::string(JsonDocument(info).root().member("channel_relations").text("base"));
}

Strings Index::names() const {
    Strings names;
    for (const auto& [name, records] : records_) {
        names.emplace_back(name);
    }
    return names;
}

} // namespace envrun
