#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_depth_to_space(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_space_to_depth(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_batch_to_space(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_space_to_batch(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
