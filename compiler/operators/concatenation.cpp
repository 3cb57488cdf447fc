#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_concatenation(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_pack(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
