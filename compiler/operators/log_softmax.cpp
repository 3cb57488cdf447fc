#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_log_softmax(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
