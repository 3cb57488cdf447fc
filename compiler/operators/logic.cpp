#include "compiler/operators/support/context.h"

namespace tilesim {

void lower_equal(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_not_equal(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_less(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_less_equal(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_greater(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_greater_equal(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_logical_and(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_logical_or(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_logical_not(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_select(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }
void lower_select_v2(OperatorContext& /*op*/) { throw InputError("not lowered yet"); }

}  // namespace tilesim
