#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_gelu(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_erf(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
