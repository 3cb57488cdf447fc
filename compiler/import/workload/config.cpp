#include "compiler/import/workload/config.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim::workload {
namespace {

using Json = nlohmann::json;

Json parse(std::string_view text) {
  std::vector<std::set<std::string>> open;  // the keys of each object
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxNesting)
      throw InputError("it is nested too deeply; accepted: {} levels", kMaxNesting);
    if (event == Json::parse_event_t::object_start) open.emplace_back();
    if (event == Json::parse_event_t::object_end) open.pop_back();
    if (event == Json::parse_event_t::key &&
        !open.back().insert(parsed.get<std::string>()).second) {
      throw InputError("the key '{}' is there twice; accepted: one value",
                       printable(parsed.get<std::string>()));
    }
    return true;
  };
  try {
    return Json::parse(text, check);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError("it is no valid JSON: {}", printable(reason.substr(reason.find(']') + 2)));
  }
}

template <class Visit>
void for_each_leaf(const Json& json, const std::string& key, Visit visit) {
  if (!json.is_structured()) return visit(key, json);
  for (const auto& item : json.items()) {
    for_each_leaf(item.value(), key.empty() ? item.key() : key + '.' + item.key(), visit);
  }
}

}  // namespace

Config::Config(std::string_view json) {
  for_each_leaf(parse(json), "", [&](const std::string& key, const Json& leaf) {
    if (leaf.is_null()) nulls_.insert(key);
    if (leaf.is_boolean()) values_[key] = leaf.get<bool>();
    if (leaf.is_number()) values_[key] = leaf.get<double>();
    if (leaf.is_string()) values_[key] = leaf.get<std::string>();
  });
}

std::vector<std::string> Config::keys(std::string_view prefix) const {
  std::vector<std::string> found;
  for (auto one = values_.lower_bound(prefix);
       one != values_.end() && one->first.starts_with(prefix); ++one) {
    found.push_back(one->first);
  }
  return found;
}

template <class T>
T Config::value(std::string_view key, std::optional<T> fallback, std::string_view accepted) {
  read_.emplace(key);
  const auto found = values_.find(key);
  if (found == values_.end()) {
    if (fallback) return *fallback;
    throw InputError("{} is missing; accepted: {}", printable(key), accepted);
  }
  if (const T* own = std::get_if<T>(&found->second)) return *own;
  const std::string shown =
      std::visit([](const auto& one) { return fmt::format("{}", one); }, found->second);
  const bool is_text = std::holds_alternative<std::string>(found->second);
  throw InputError("{} is {}{}; accepted: {}", printable(key), is_text ? "the text " : "",
                   printable(shown), accepted);
}

int64_t Config::integer(std::string_view key, int64_t least, int64_t most,
                        std::optional<int64_t> fallback) {
  const std::string accepted = fmt::format("a whole number from {} to {}", least, most);
  const auto number = value<double>(key, fallback, accepted);
  if (number == std::floor(number) && number >= static_cast<double>(least) &&
      number <= static_cast<double>(most)) {
    return static_cast<int64_t>(number);
  }
  throw InputError("{} is {}; accepted: {}", printable(key), number, accepted);
}

double Config::real(std::string_view key, std::optional<double> fallback) {
  const auto number = value<double>(key, fallback, "a number above 0");
  if (number > 0) return number;
  throw InputError("{} is {}; accepted: a number above 0", key, number);
}

bool Config::flag(std::string_view key, bool fallback) {
  return value<bool>(key, fallback, "true, false");
}

std::string Config::text(std::string_view key, std::optional<std::string_view> fallback) {
  return value(key, std::optional<std::string>(fallback), "text");
}

size_t Config::choice(std::string_view key, std::initializer_list<std::string_view> accepted) {
  const auto given = value<std::string>(key, std::string(*accepted.begin()), join(accepted));
  const auto* found = std::ranges::find(accepted, given);
  if (found != accepted.end()) return found - accepted.begin();
  throw InputError("{} is '{}'; accepted: {}", key, printable(given), join(accepted));
}

void Config::require(std::string_view key, bool fallback) {
  if (flag(key, fallback) != fallback)
    throw InputError("{} is {}; accepted: {}", key, !fallback, fallback);
}

void Config::without_effect(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    read_.emplace(name);
    for (std::string& key : keys(std::string(name) + '.')) read_.insert(std::move(key));
  }
}

std::vector<std::string> Config::unread() const {
  std::vector<std::string> all = keys("");
  std::erase_if(all, [&](const std::string& key) { return read_.contains(key); });
  return all;
}

}  // namespace tilesim::workload
