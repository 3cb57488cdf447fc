#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_leaky_relu(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
