#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_clamp(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
