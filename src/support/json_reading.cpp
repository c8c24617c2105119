#include "support/error.hpp"
#include "support/json.hpp"

#include <bit>
#include <simdjson.h>

namespace envrun {
namespace {

using Visit = std::function<bool(const std::vector<std::string_view>&, const std::function<std::string_view()>&)>;

void scan(simdjson::ondemand::object object, std::vector<std::string_view>& keys, const Visit& visit) {
    for (auto field : object) {
        keys.push_back(field.unescaped_key());
        simdjson::ondemand::object inner;
        if (field.value().get(inner) == simdjson::SUCCESS &&
            visit(keys, [&] { return std::string_view(inner.raw_json().value()); })) {
            scan(inner, keys, visit);
        }
        keys.pop_back();
    }
}

} // namespace

struct Json::Access {
    static Json wrap(simdjson::dom::element element) { return std::bit_cast<Json>(element); }

    template <class T> static std::optional<T> as(const Json& json) {
        T value{};
        const bool is_present = json.element_[0] != 0;
        return is_present && std::bit_cast<simdjson::dom::element>(json).get(value) == simdjson::SUCCESS
                   ? std::optional(value)
                   : std::nullopt;
    }
};

Json Json::member(std::string_view key) const {
    const auto object = Access::as<simdjson::dom::object>(*this);
    simdjson::dom::element found;
    return object && object->at_key(key).get(found) == simdjson::SUCCESS ? Access::wrap(found) : Json();
}

std::string_view Json::text() const { return Access::as<std::string_view>(*this).value_or(""); }

std::uint64_t Json::number(std::string_view key) const { return Access::as<std::uint64_t>(member(key)).value_or(0); }

bool Json::is_true(std::string_view key) const { return Access::as<bool>(member(key)).value_or(false); }

std::vector<Json> Json::items(std::string_view key) const {
    std::vector<Json> found;
    if (const auto array = Access::as<simdjson::dom::array>(member(key))) {
        for (const simdjson::dom::element item : *array) {
            found.push_back(Access::wrap(item));
        }
    }
    return found;
}

Strings Json::texts(std::string_view key) const {
    Strings found;
    for (const Json item : items(key)) {
        found.emplace_back(item.text());
    }
    return found;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
    std::vector<std::pair<std::string_view, Json>> found;
    if (const auto object = Access::as<simdjson::dom::object>(*this)) {
        for (const simdjson::dom::key_value_pair pair : *object) {
            found.emplace_back(pair.key, Access::wrap(pair.value));
        }
    }
    return found;
}

struct JsonDocument::Parser {
    simdjson::dom::parser parser;
};

JsonDocument::JsonDocument(std::string_view bytes) : parser_(std::make_unique<Parser>()) {
    simdjson::dom::element root;
    if (const auto failure = parser_->parser.parse(bytes.data(), bytes.size()).get(root)) {
        throw Error("it is not valid JSON", simdjson::error_message(failure));
    }
    root_ = Json::Access::wrap(root);
}

JsonDocument::~JsonDocument() = default;

void scan_json_objects(std::string& bytes, const Visit& visit) {
    bytes.reserve(bytes.size() + simdjson::SIMDJSON_PADDING);
    try {
        simdjson::ondemand::parser parser;
        simdjson::ondemand::document document = parser.iterate(bytes.data(), bytes.size(), bytes.capacity());
        std::vector<std::string_view> keys;
        scan(document.get_object(), keys, visit);
    } catch (const simdjson::simdjson_error& error) {
        throw Error("it is not valid JSON", error.what());
    }
}

} // namespace envrun
