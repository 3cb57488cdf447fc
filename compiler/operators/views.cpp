#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_squeeze(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_expand_dims(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_reverse(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
