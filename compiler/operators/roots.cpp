#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_sqrt(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_rsqrt(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_pow(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
