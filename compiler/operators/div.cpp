#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_div(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_floor_div(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_floor_mod(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
