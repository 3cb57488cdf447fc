#include "sim/explore/sweep/grid.h"

#include <set>

#include "isa/base/text.h"
#include "isa/config/setting_table.h"
#include "sim/explore/sweep/range.h"
#include "sim/explore/sweep/table.h"
#include "sim/runtime/options.h"

namespace tilesim {
namespace {

struct KeyValues {
  std::string key;
  std::vector<std::string> values;
};

std::vector<KeyValues> read_axis(std::string_view text) {
  std::vector<KeyValues> tied;
  size_t filled = 0;
  for (const std::string_view part : pieces(text, '+')) {
    const size_t equals = part.find('=');
    tied.push_back({std::string(part.substr(0, equals))});
    if (equals == std::string_view::npos) continue;
    const std::vector<std::string> values = expand_values(part.substr(equals + 1));
    for (; filled < tied.size(); ++filled) tied[filled].values = values;
  }
  if (filled < tied.size()) {
    throw InputError("'{}' has no values; accepted: KEY=V1,V2,...", printable(tied.back().key));
  }
  return tied;
}

}  // namespace

Grid::Grid(std::span<const std::string> axes) {
  double points = 1;
  for (const std::string& axis : axes) {
    with_context(fmt::format("--vary {}", printable(axis)), [&] { add_axis(axis); });
    points *= static_cast<double>(axes_.back().size());
  }
  if (points > kMostPoints) {
    throw InputError("the sweep has {:.0f} points; accepted: up to {}", points,
                     with_commas(kMostPoints));
  }
  size_ = static_cast<size_t>(points);
}

void Grid::add_axis(std::string_view text) {
  const std::vector<KeyValues> tied = read_axis(text);
  std::vector<Step> steps(tied[0].values.size());
  Settings changed = default_settings();
  for (const auto& [key, values] : tied) {
    if (std::ranges::count(keys_, key) > 0) throw InputError("{} is varied twice", key);
    for (const std::string& value : values) {
      if (key == kWeightsKey) continue;  // which formats there are depends on the workload
      if (key.starts_with(kDimPrefix)) {
        with_dims({}, std::array{fmt::format("{}={}", key.substr(kDimPrefix.size()), value)});
      } else if (is_define(key)) {
        with_defines({}, std::array{fmt::format("{}={}", key.substr(kDefinePrefix.size()), value)});
      } else if (key != lower_case(key) && key.find('.') == std::string::npos) {
        throw InputError("'{0}' is no setting; accepted for a kernel's constant: {1}{0}",
                         printable(key), kDefinePrefix);
      } else {
        set_setting(changed, key, value);
      }
    }
    if (values.size() != steps.size()) {
      throw InputError("{} has {}; accepted: {}, as {} has", key,
                       counted(std::ssize(values), "value"), steps.size(), tied[0].key);
    }
    keys_.push_back(key);
    for (size_t i = 0; i < steps.size(); ++i) steps[i].push_back(values[i]);
  }
  std::set<Step> seen;
  for (const Step& step : steps) {
    if (!seen.insert(step).second) throw InputError("{} is given twice", join(step, " with "));
  }
  axes_.push_back(std::move(steps));
}

std::vector<std::string> Grid::values(size_t point) const {
  std::vector<std::string> all;
  size_t period = size_;
  for (const std::vector<Step>& steps : axes_) {
    period /= steps.size();
    const Step& step = steps[point / period % steps.size()];
    all.insert(all.end(), step.begin(), step.end());
  }
  return all;
}

std::vector<std::string> Grid::changes(size_t point) const {
  std::vector<std::string> all = values(point);
  for (size_t i = 0; i < all.size(); ++i) all[i].insert(0, keys_[i] + '=');
  return all;
}

}  // namespace tilesim
