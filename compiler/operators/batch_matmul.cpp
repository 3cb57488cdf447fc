#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_batch_matmul(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
