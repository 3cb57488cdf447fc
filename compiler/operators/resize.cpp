#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_resize_bilinear(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_resize_nearest(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
