#pragma once

// Reading the JSON files that users may edit, with errors that name the key.

#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "isa/base/limits.h"
#include "isa/base/text.h"

namespace tilesim::json {

using Json = nlohmann::ordered_json;

inline std::string text_of(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Null if it is absent.
inline const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

inline const Json& checked(const Json& object, std::string_view key, bool (*suits)(const Json&),
                           std::string_view accepted) {
  const Json& value = member(object, key);
  if (suits(value)) return value;
  const std::string found = value.is_null()         ? "missing"
                            : value.is_structured() ? fmt::format("an {}", value.type_name())
                                                    : printable(text_of(value));
  throw InputError("'{}' is {}; accepted: {}", key, found, accepted);
}

inline std::string text(const Json& object, const std::string& key) {
  return checked(object, key, [](const Json& value) { return value.is_string(); }, "a string");
}

/// Small enough that sums and differences cannot overflow.
inline int64_t count(const Json& object, const std::string& key) {
  const auto suits = [](const Json& value) {
    return value.is_number_unsigned() && value.get<uint64_t>() <= uint64_t{1} << 53;
  };
  return checked(object, key, suits, "a whole number from 0");
}

inline double amount(const Json& object, const std::string& key) {
  return checked(
      object, key, [](const Json& value) { return value.is_number() && value >= 0; },
      "a number from 0");
}

/// An object whose `schema`, if it has one, is 1.
inline Json parse(std::string_view text) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxNesting) {
      throw InputError("it is nested too deeply; accepted: {} levels", kMaxNesting);
    }
    return true;
  };
  Json object;
  try {
    object = Json::parse(text, shallow);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();  // it begins with a code in brackets
    throw InputError("it is not valid JSON: {}", printable(reason.substr(reason.find("] ") + 2)));
  }
  if (!object.is_object()) {
    throw InputError("it holds a JSON {}; accepted: an object", object.type_name());
  }
  checked(object, "schema", [](const Json& value) { return value.is_null() || value == 1; }, "1");
  return object;
}

}  // namespace tilesim::json
