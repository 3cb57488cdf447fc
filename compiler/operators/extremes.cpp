#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_maximum(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_minimum(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
