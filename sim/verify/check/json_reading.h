#pragma once

// Reading the JSON files that users may edit, with errors that name the key.

#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "isa/base/file.h"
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

const Json& checked(const Json& object, std::string_view key, std::predicate<Json> auto suits,
                    std::string_view accepted) {
  const Json& value = member(object, key);
  if (std::invoke(suits, value)) return value;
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
    return value.is_number() && value >= 0 && value <= uint64_t{1} << 53 &&
           value == value.get<int64_t>();
  };
  return checked(object, key, suits, "a whole number from 0");
}

inline double amount(const Json& object, const std::string& key) {
  return checked(
      object, key, [](const Json& value) { return value.is_number() && value >= 0; },
      "a number from 0");
}

/// Its `schema`, if it has one, must be from 1 to `newest`.
inline void require_schema(const Json& object, int newest) {
  const auto known = [=](const Json& value) {
    return value.is_null() ||
           (value.is_number() && value >= 1 && value <= newest && value == value.get<int>());
  };
  checked(object, "schema", known, newest == 1 ? "1" : fmt::format("1 to {}", newest));
}

/// An object, of such a schema.
inline Json parse(std::string_view text, int newest = 1) {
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
  require_schema(object, newest);
  return object;
}

inline Json read_object(const std::string& path, int newest = 1) {
  const Bytes file = read_file(path);
  return with_context(path, [&] { return parse(as_text(file), newest); });
}

}  // namespace tilesim::json
