#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_exp(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_log(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_elu(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
