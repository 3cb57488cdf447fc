#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_broadcast_to(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_tile(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
