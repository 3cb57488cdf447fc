#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_squared_difference(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
