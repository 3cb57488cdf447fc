#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_logistic(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_tanh(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
