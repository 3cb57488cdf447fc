#include "sim/runtime/dims.h"

#include "isa/base/error.h"
#include "isa/base/limits.h"
#include "isa/base/text.h"

namespace tilesim {

ImportOptions with_dims(ImportOptions options, std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) {
    const size_t equals = argument.rfind('=');
    const std::optional<int64_t> size = parse_integer(argument.substr(equals + 1));
    if (equals == std::string::npos || equals == 0 || !size || *size < 0 ||
        *size > kMaxTensorBytes) {
      throw InputError("a size is given as '{}'; accepted: NAME=N, with N from 0 to {}",
                       printable(argument), kMaxTensorBytes);
    }
    const std::string name = argument.substr(0, equals);
    if (!options.dims.emplace(name, *size).second) {
      throw InputError("the size '{}' is given twice", printable(name));
    }
  }
  return options;
}

}  // namespace tilesim
