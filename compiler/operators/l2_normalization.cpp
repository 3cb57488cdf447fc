#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_l2_normalization(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
