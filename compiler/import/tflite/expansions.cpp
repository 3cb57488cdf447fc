// Operators that are arithmetic on shapes, or a few steps of other operators.

#include "compiler/graph/movement_shapes.h"
#include "compiler/import/blocks/along_axis.h"
#include "compiler/import/blocks/indexing.h"
#include "compiler/import/tflite/expansion.h"
#include "isa/types/type_set.h"

namespace tilesim::tflite {
namespace {

using enum DataType;

void give_sizes(Expansion& x, std::span<const int64_t> sizes, const Dims& shape) {
  const DataType element = x.op.output_type().element;
  require_type("the output", element, {int32, int64});
  Array array{element, shape, Bytes(sizes.size() * size_of(element))};
  encode_integers(element, sizes, array.data);
  x.set_result(x.constant(std::move(array)));
}

TensorId plain_input(const Expansion& x, size_t i = 0) {
  if (x.op.input_type(i).quantization.scales.empty()) return x.input(i);
  throw InputError("its input {} is quantized; accepted: floats and plain integers", i);
}

}  // namespace

void shape_of(Expansion& x) {
  const Dims shape = x.op.input_shape(0);
  give_sizes(x, shape, {std::ssize(shape)});
}

void rank_of(Expansion& x) { give_sizes(x, Ints{std::ssize(x.op.input_shape(0))}, {}); }

void broadcast_arguments(Expansion& x) {
  const Dims shape =
      broadcast_shape(checked_shape(x.op.integers(0), int8), checked_shape(x.op.integers(1), int8));
  give_sizes(x, shape, {std::ssize(shape)});
}

void range_of(Expansion& x) {
  std::array<TensorId, 3> operands{};
  for (size_t i = 0; i < operands.size(); ++i) {
    operands.at(i) = x.input(i);
    if (x.graph().data_of(operands.at(i))) continue;
    throw InputError("its input {} depends on data; accepted: constants and shapes", i);
  }
  x.set_result(x.progression(operands));
}

void fill_with(Expansion& x) {
  x.set_result(x.infer(OpKind::broadcast_to, {x.input(1), x.input(0)}, x.type(x.input(1))));
}

/// The codes are zeros, whatever they stand for.
void zeros_like(Expansion& x) {
  x.set_result(x.filled(0, x.element(x.input(0)), x.shape(x.input(0))));
}

/// Its input has been dense since it was read.
void densify(Expansion& x) { x.set_result(x.input(0)); }

void add_all(Expansion& x) {
  TensorId sum = plain_input(x);
  for (size_t i = 1; i < x.op.input_count(); ++i)
    sum = x.apply(OpKind::add, {sum, plain_input(x, i)});
  x.set_result(sum);
}

void reduce_product(Expansion& x) {
  const bool keep_dims = x.option(&tfl::Reducer::keep_dims);
  x.set_result(product_over(x, plain_input(x), x.op.integers(1), keep_dims));
}

void reduce_truth(Expansion& x) {
  x.set_result(truth_over(x, x.input(0), x.op.integers(1), x.option(&tfl::Reducer::keep_dims),
                          /*any=*/x.source.source_op == "REDUCE_ANY"));
}

void cumulative_sum(Expansion& x) {
  x.set_result(running(x, plain_input(x), checked_axis(x.op.integer(1), x.op.input_shape(0)),
                       kAddition, x.option(&tfl::Cumsum::reverse),
                       x.option(&tfl::Cumsum::exclusive)));
}

void one_hot_of(Expansion& x) {
  const TensorId on = x.reshaped(x.input(2), {});
  const TensorId off = x.reshaped(x.input(3), {});
  x.set_result(one_hot(x, plain_input(x), x.op.integer(1), x.option(&tfl::OneHot::axis), on, off));
}

void top_k_of(Expansion& x) {
  const TensorId codes = x.relabelled(x.input(0), {});
  const std::vector<TensorType> results = {x.type(codes), {x.op.output_type(1).element}};
  x.set_results(x.infer(OpKind::top_k, {codes}, results, TopKAttributes{.count = x.op.integer(1)}));
}

void embedding_lookup(Expansion& x) {
  const TensorId table =
      is_float(x.op.output_type().element) ? x.as_floats(x.input(1)) : x.relabelled(x.input(1), {});
  x.set_result(x.apply(OpKind::gather, {table, x.input(0)}));
}

/// The start is moved so that the update fits.
void update_slice(Expansion& x) {
  const Dims whole = x.op.input_shape(0);
  const Dims part = x.shape(x.input(1), whole.size(), "update");
  x.require_shape(x.input(2), {std::ssize(whole)}, "start");
  // Inner axes that the update covers are one row.
  size_t rank = whole.size();
  while (rank > 0 && part[rank - 1] == whole[rank - 1]) --rank;
  Term positions = term(x.scalar(0, int32));
  for (size_t axis = 0; axis < rank; ++axis) {
    if (part[axis] > whole[axis]) {
      throw InputError("the update has shape {}; accepted: within {}", bracketed(part),
                       bracketed(whole));
    }
    const Term last = term(x.counting(whole[axis] - part[axis], {}));
    const Term given = term(x.cast(x.at(x.input(2), 0, static_cast<int64_t>(axis)), int32));
    const Term within =
        term(x.counting(0, Dims{part[axis]}.followed_by(Dims::filled(rank - axis - 1, 1))));
    positions = positions * term(x.counting(whole[axis], {})) +
                (lesser_of(greater_of(given, 0.0F), last) + within);
  }
  const int64_t row = whole.part(rank, whole.size()).product();
  const auto rows_of = [&](size_t i) {
    return x.reshaped(x.relabelled(x.input(i), {}),
                      {x.op.input_shape(i).part(0, rank).product(), row});
  };
  const TensorId data = rows_of(0);
  const TensorId update = rows_of(1);
  x.set_result(x.reshaped(with_rows(x, data, positions.in(x), update), whole));
}

void on_bare_codes(Expansion& x) {
  std::vector<TensorId> inputs = x.inputs_from(0);
  for (TensorId& id : inputs) id = x.relabelled(id, {});
  x.set_result(x.apply(x.source.kind, inputs));
}

/// LiteRT drops the fraction of a step. It fails on a negative number, which gives 0 here.
void truncated_root(Expansion& x) {
  const TensorType result = x.op.output_type();
  require_type("the output", result.element, {int8, int16});
  if (!result.quantization.per_tensor())
    throw InputError("the output has no one scale; accepted: quantized tensors");
  const auto zero = static_cast<float>(result.quantization.zero_point());
  const Term real = limited(term(x.as_floats(x.input(0))), {.min = 0});
  const Term steps(OpKind::floor, {square_root(real) / result.quantization.scale()});
  x.set_result(x.cast((steps + zero).in(x), result.element));  // which saturates
}

}  // namespace tilesim::tflite
