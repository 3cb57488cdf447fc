#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_transpose_conv(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
