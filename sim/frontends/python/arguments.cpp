#include "sim/frontends/python/arguments.h"

#include <iomanip>
#include <sstream>

#include "isa/base/text.h"
#include "isa/config/setting_table.h"

namespace tilesim::python {

ImportOptions importing_of(const Importing& importing) {
  const auto keywords_for = [](const ModelCut& cut) {
    const auto list = [](const Words& names) {
      return '[' +
             join(names, ", ",
                  [](const std::string& name) {
                    std::ostringstream text;
                    text << std::quoted(printable(name));
                    return text.str();
                  }) +
             ']';
    };
    return (cut.from.empty() ? "" : "from_=" + list(cut.from) + ", ") + "to=" + list(cut.to);
  };
  const auto& [dims, signature, weights, from, to, defines] = importing;
  return with_defines(with_dims({.signature = signature,
                                 .weights = weights,
                                 .cut = {from, to},
                                 .words_for = keywords_for},
                                dims),
                      defines);
}

std::string place_of(const Inputs& inputs, size_t index) {
  const std::optional<std::string>& name = inputs[index].first;
  return name ? fmt::format("inputs['{}']", printable(*name)) : fmt::format("inputs[{}]", index);
}

InputSource arrays_from(const Inputs& inputs) {
  return [&inputs](std::span<const std::string> names, auto /*ids*/, auto initializers) {
    if (std::cmp_greater(std::ranges::count_if(inputs, [](const auto& one) { return !one.first; }),
                         names.size())) {
      throw InputError("{} inputs are given; accepted: {} ({})", inputs.size(), names.size(),
                       join(names, ", ", printable));
    }
    GivenInputs given(names.size() + initializers.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<std::string>& name = inputs[i].first;
      const size_t index = name ? input_index(*name, names, initializers) : i;
      given[index] = npy_array(place_of(inputs, i), inputs[i].second);
    }
    return given;
  };
}

std::vector<std::string> changes_to(const Settings& machine) {
  std::vector<std::string> changes;
  for (const Setting& setting : setting_table()) {
    changes.push_back(fmt::format("{}={}", setting.key, setting.get(machine)));
  }
  return changes;
}

}  // namespace tilesim::python
