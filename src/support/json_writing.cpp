#include "support/json.hpp"

#include <nlohmann/json.hpp>

namespace envrun {

struct JsonObject::Value {
    nlohmann::ordered_json json = nlohmann::ordered_json::object();
};

JsonObject::JsonObject(std::string_view bytes) : value_(std::make_shared<Value>()) {
    value_->json = nlohmann::ordered_json::parse(bytes);
}

void JsonObject::set(const std::string& key, const std::string& value) {
    value_->json[key] = value.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(value);
}

void JsonObject::set(const std::string& key, std::uint64_t value) { value_->json[key] = value; }

void JsonObject::set(const std::string& key, const Strings& values) { value_->json[key] = values; }

void JsonObject::set(const std::string& key, const std::vector<JsonObject>& values) {
    nlohmann::ordered_json& array = value_->json[key] = nlohmann::ordered_json::array();
    for (const JsonObject& value : values) {
        array.push_back(value.value_->json);
    }
}

std::string JsonObject::text() const {
    return value_->json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

} // namespace envrun
