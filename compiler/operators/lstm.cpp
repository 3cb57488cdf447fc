#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_lstm(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
