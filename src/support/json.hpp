#pragma once

#include "support/text.hpp"

#include <functional>
#include <memory>

// Thin fronts to the JSON libraries, whose headers are too slow to compile in every file that needs them.
namespace envrun {

// A value in a JsonDocument. A member that is absent, or of another type, reads as empty.
class Json {
public:
    [[nodiscard]] Json member(std::string_view key) const;
    [[nodiscard]] std::string_view text() const;
    [[nodiscard]] std::string_view text(std::string_view key) const { return member(key).text(); }
    [[nodiscard]] std::uint64_t number(std::string_view key) const;
    [[nodiscard]] bool is_true(std::string_view key) const;
    [[nodiscard]] std::vector<Json> items(std::string_view key) const;
    [[nodiscard]] Strings texts(std::string_view key) const;
    [[nodiscard]] std::vector<std::pair<std::string_view, Json>> members() const;

private:
    friend class JsonDocument;
    struct Access;

    // A simdjson::dom::element, or zeros.
    std::uint64_t element_[2] = {};
};

class JsonDocument {
public:
    // Throws if the bytes are not JSON.
    explicit JsonDocument(std::string_view bytes);
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    [[nodiscard]] Json root() const { return root_; }

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
    Json root_;
};

// Walks a large document without building it. `visit` gets the keys that lead to an object and a function
// that gives its source text; it returns true to be shown the objects inside instead.
void scan_json_objects(std::string& bytes,
                       const std::function<bool(const std::vector<std::string_view>& keys,
                                                const std::function<std::string_view()>& source)>& visit);

// For writing. Members keep their order.
class JsonObject {
public:
    explicit JsonObject(std::string_view bytes = "{}");

    // Empty text becomes null.
    void set(const std::string& key, const std::string& value);
    void set(const std::string& key, std::uint64_t value);
    void set(const std::string& key, const Strings& values);
    void set(const std::string& key, const std::vector<JsonObject>& values);
    [[nodiscard]] std::string text() const;

private:
    struct Value;
    std::shared_ptr<Value> value_;
};

} // namespace envrun
