#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_hard_swish(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_hard_sigmoid(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
