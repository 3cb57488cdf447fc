#pragma once

// Pages for a browser. Each is one file that loads nothing else, and equal input gives equal bytes.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace tilesim {

/// What was run, and on what, in the user's own words.
struct PageHeading {
  std::string subject;
  std::string machine;
};

/// The file `name` of assets/, with each `{{other}}` in it replaced by that file, and `{{data}}` by
/// the heading and the data. Only scripts read those, so nothing in them can become markup.
std::string page_of(std::string_view name, const PageHeading& heading, nlohmann::ordered_json data);

}  // namespace tilesim
