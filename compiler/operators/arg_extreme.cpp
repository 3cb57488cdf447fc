#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_arg_max(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_arg_min(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
