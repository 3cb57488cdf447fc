#pragma once

#include <string>
#include <string_view>

namespace tilesim {

/// The file `name` of `sim/page/assets/`, with each `{{other}}` in it replaced by that file, and
/// `{{data}}` by `json`. Only scripts read the data, so nothing in it can become markup.
std::string document(std::string_view name, std::string_view json);

}  // namespace tilesim
