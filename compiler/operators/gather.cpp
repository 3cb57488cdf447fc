#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_gather(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_gather_nd(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
