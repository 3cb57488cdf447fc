#pragma once

// What several operators require. Each function throws an InputError with what it found and what
// is accepted; `role` is the tensor's part in the operator, such as "input".

#include "compiler/graph/shapes.h"
#include "compiler/ops/op_def.h"
#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/types/type_set.h"

namespace tilesim {

void require_rank(std::string_view role, const TensorType& type, size_t rank);
void require_shape(std::string_view role, const TensorType& type, const Dims& shape);
/// The tensor can be broadcast to `shape`.
void require_broadcast(std::string_view role, const TensorType& type, const Dims& shape);

/// The first takes any number of scales, and the second just one.
void require_scales(std::string_view role, const TensorType& type, TypeSet accepted);
void require_quantized(std::string_view role, const TensorType& type, TypeSet accepted);

/// A float or a quantized integer, as against an integer that stands for itself.
bool holds_reals(const TensorType& type);

/// The first `inputs` inputs and the output are encoded alike. For plain integers, and in a
/// dialect with `one_element_type`, that means one element type with one scale each or with none.
void require_alike(const OpView& op, size_t inputs = 1);
/// Whether they all have exactly one scale, which is what integer arithmetic needs.
bool all_per_tensor(const OpView& op, size_t inputs = 1);

// The checks and the shapes of operators that work element by element, on one input or on two.
void check_unary(const OpView& op);
void check_binary(const OpView& op);
Shapes infer_same(const OpView& op);
Shapes infer_broadcast(const OpView& op);

}  // namespace tilesim
