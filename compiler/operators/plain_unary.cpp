#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_neg(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_square(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_cast(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_floor(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_ceil(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_round(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
