#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_split(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_split_v(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_unpack(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
