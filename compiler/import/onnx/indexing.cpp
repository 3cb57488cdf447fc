// Operators that read or write elements at indices which are data.

#include "compiler/import/blocks/indexing.h"

#include "compiler/import/blocks/along_axis.h"
#include "compiler/import/onnx/translations.h"
#include "isa/types/elements.h"

namespace tilesim::onnx {
namespace {

using enum DataType;

/// The first of the positions, if they are known and each follows the one before.
std::optional<int64_t> start_of_run(Call& call, TensorId positions) {
  const std::optional<Ints> known = call.known_integers(positions);
  const auto breaks = [](int64_t a, int64_t b) { return b != a + 1; };
  if (!known || known->empty() || std::ranges::adjacent_find(*known, breaks) != known->end())
    return std::nullopt;
  return known->front();
}

/// With a reduction, positions may repeat, so every row meets every update.
TensorId scattered_rows(Call& call, TensorId data, TensorId positions, TensorId updates) {
  const int64_t rows = call.shape(data)[0];
  const auto combined = [&](OpKind kind, TensorId values, const Term& identity) {
    const TensorId all = updates_by_row(call, rows, positions, values, identity);
    return term(kind == OpKind::mul ? product_over(call, all, {0}, false)
                                    : call.reduced(kind, all, {0}, false));
  };
  const Term old = term(data);
  switch (call.choice("reduction", {"none", "add", "mul", "max", "min"})) {
    case 1: return (old + combined(OpKind::sum, updates, 0.0F)).in(call);
    case 2: return (old * combined(OpKind::mul, updates, 1.0F)).in(call);
    case 3: return greater_of(old, combined(OpKind::reduce_max, updates, old)).in(call);
    case 4: return lesser_of(old, combined(OpKind::reduce_min, updates, old)).in(call);
    default: break;
  }
  // Exporters write an assignment to a slice this way.
  const std::optional<int64_t> first = start_of_run(call, positions);
  if (!first) return with_rows(call, data, positions, updates);
  const int64_t end = *first + call.shape(updates)[0];
  return call.joined(
      {call.sliced(data, 0, 0, *first), updates, call.sliced(data, 0, end, rows - end)}, 0);
}

/// The indices name positions on the first `axes` axes of the data, which `pick` takes from a table
/// of them all. So an index out of range faults.
void scatter_by(Call& call, size_t axes, const std::function<TensorId(TensorId)>& pick) {
  const TensorId data = call.input(0);
  const Dims shape = call.shape(data);
  const Dims inner = shape.part(axes, shape.size());
  const TensorId positions = pick(call.counting(0, shape.part(0, axes)));
  const TensorId updates = call.input(2);
  call.require_shape(updates, checked_shape(call.shape(positions), int8).followed_by(inner),
                     "updates tensor");
  const int64_t count = call.shape(positions).product();
  const TensorId old_rows = call.reshaped(data, {shape.part(0, axes).product(), inner.product()});
  const TensorId new_rows = call.reshaped(updates, {count, inner.product()});
  call.set_result(call.reshaped(scattered_rows(call, old_rows, positions, new_rows), shape));
}

/// How many of the data's axes, after those of the batch, each list of coordinates covers.
size_t coordinates_in(Call& call, size_t batch_axes) {
  const Dims listed = call.shape(call.input(1));
  const Dims data = call.shape(call.input(0));
  if (listed.size() > batch_axes && std::cmp_less_equal(batch_axes + listed.back(), data.size()) &&
      listed.size() - 1 + data.size() - batch_axes - listed.back() <= kMaxRank &&
      listed.part(0, batch_axes) == data.part(0, batch_axes)) {
    return listed.back();
  }
  throw InputError("the indices tensor has shape {}; accepted: lists of coordinates within {}",
                   bracketed(listed), bracketed(data));
}

}  // namespace

void gather_by_element(Call& call, const Translation& /*row*/) {
  const TensorId data = call.input(0);
  const size_t axis = checked_axis(call.integer("axis", 0), call.shape(data));
  call.set_result(gather_elements(call, data, call.input(1), axis));
}

/// The position in the batch becomes a further coordinate.
void gather_by_coordinates(Call& call, const Translation& row) {
  const Dims shape = call.shape(call.input(0));
  const auto outer =
      static_cast<size_t>(std::clamp<int64_t>(call.integer("batch_dims", 0), 0, Dims::kCapacity));
  const size_t end = outer + coordinates_in(call, outer);
  const TensorId lists = from_the_start(call, call.input(1), shape.part(outer, end));
  if (outer == 0) return call.set_result(call.apply(row.becomes, {call.input(0), lists}));
  Dims single = call.shape(lists);
  single.back() = 1;
  const Dims batch = shape.part(0, outer);
  const TensorId own = call.counting(0, batch.followed_by(Dims::filled(single.size() - outer, 1)));
  const TensorId first = call.broadcast(call.cast(own, call.element(lists)), single);
  const Dims merged = Dims{batch.product()}.followed_by(shape.part(outer, shape.size()));
  call.set_result(call.apply(row.becomes, {call.reshaped(call.input(0), merged),
                                           call.joined({first, lists}, single.size() - 1)}));
}

void scatter_by_element(Call& call, const Translation& /*row*/) {
  const Dims shape = call.shape(call.input(0));
  const size_t axis = checked_axis(call.integer("axis", 0), shape);
  scatter_by(call, shape.size(),
             [&](TensorId table) { return gather_elements(call, table, call.input(1), axis); });
}

void scatter_by_coordinates(Call& call, const Translation& /*row*/) {
  scatter_by(call, coordinates_in(call, 0), [&](TensorId table) {
    return call.apply(OpKind::gather_nd,
                      {table, from_the_start(call, call.input(1), call.shape(table))});
  });
}

void one_hot_of(Call& call, const Translation& /*row*/) {
  const TensorId given = call.known_input(1, "depth");
  const int64_t depth =
      call.known_integers(call.cast(call.reshaped(given, {}), int64)).value_or(Ints{-1})[0];
  const TensorId values = call.input(2);
  call.require_shape(values, {2}, "values tensor");
  TensorId indices = call.cast(call.input(0), int64);
  if (call.opset() >= 11)
    indices = call.reshaped(from_the_start(call, indices, {depth}), call.shape(indices));
  const TensorId off = call.at(values, 0, 0);
  call.set_result(
      one_hot(call, indices, depth, call.integer("axis", -1), call.at(values, 0, 1), off));
}

/// Before opset 13 it covers every axis from `axis` on.
void hardmax(Call& call, const Translation& row) {
  TensorId x = call.input(0);
  const Dims shape = call.shape(x);
  const size_t axis = checked_axis(call.integer("axis", call.opset() < 13 ? 1 : -1), shape);
  if (call.opset() < 13)
    x = call.reshaped(x,
                      shape.part(0, axis).followed_by({shape.part(axis, shape.size()).product()}));
  const auto named = static_cast<int64_t>(axis);
  const TensorId largest = call.infer(row.becomes, {x, call.constant(Ints{named})}, {int32});
  const TensorId one = call.scalar(1, call.element(x));
  const TensorId zero = call.scalar(0, call.element(x));
  call.set_result(
      call.reshaped(one_hot(call, largest, call.shape(x)[axis], named, one, zero), shape));
}

void eye_like(Call& call, const Translation& /*row*/) {
  const Dims shape = call.shape(call.input(0), 2, "input");
  const std::optional<int64_t> code = call.attribute<int64_t>("dtype");
  const DataType element = code ? element_type(*code) : call.element(call.input(0));
  const TensorId diagonal =
      call.counting(std::clamp(call.integer("k", 0), -shape[0], shape[1]), {shape[0]});
  const TensorId one = call.scalar(1, element);
  call.set_result(one_hot(call, diagonal, shape[1], 1, one, call.scalar(0, element)));
}

void reverse_sequence(Call& call, const Translation& /*row*/) {
  const Dims shape = call.shape(call.input(0));
  const size_t time_axis = checked_axis(call.integer("time_axis", 0), shape);
  const size_t batch_axis = checked_axis(call.integer("batch_axis", 1), shape);
  const auto along = [&](size_t axis) {
    Dims own = Dims::filled(shape.size(), 1);
    own[axis] = shape[axis];
    return own;
  };
  const Term length = term(call.cast(call.reshaped(call.input(1), along(batch_axis)), int32));
  const Term time = term(call.counting(0, along(time_axis)));
  const TensorId source = choose(time < length, length - time - 1.0F, time).in(call);
  call.set_result(gather_elements(call, call.input(0), call.broadcast(source, shape), time_axis));
}

/// With LOG_SOFTMAX as its operator, it first takes that of the scores.
void likelihood_loss(Call& call, const Translation& row) {
  TensorId scores = call.real_input(0).in(call);
  if (row.becomes == OpKind::log_softmax) {
    scores = call.apply(row.becomes, {scores}, AxisAttributes{1});
    if (call.wants_output(1)) call.set_real_result(term(scores), 1);
  }
  const Dims shape = ReducedShape(call.shape(scores), Ints{1}).without;
  call.require_shape(call.input(1), shape, "target");
  TensorId classes = call.input(1);
  std::optional<Term> ignored;
  if (const std::optional<int64_t> index = call.attribute<int64_t>("ignore_index")) {
    ignored = equals(term(classes), term(call.constant(Ints{*index}, {})));
    classes = choose(*ignored, 0.0F, term(classes)).in(call);
  }
  const TensorId listed =
      call.reshaped(classes, ReducedShape(call.shape(scores), Ints{1}).with_ones);
  const Term picked = term(call.reshaped(gather_elements(call, scores, listed, 1), shape));
  const Term weights =
      term(call.has_input(2) ? call.apply(OpKind::gather, {call.real_input(2).in(call), classes})
                             : call.filled(1, float32, shape));
  const auto kept = [&](const Term& all) { return ignored ? choose(*ignored, 0.0F, all) : all; };
  const auto total = [&](const Term& all) {
    return term(call.reduced(OpKind::sum, kept(all).in(call), axes_from(0, shape.size()), false));
  };
  const Term losses = call.has_input(2) ? -picked * weights : -picked;
  const size_t reduction = call.choice("reduction", {"mean", "sum", "none"});
  const Term sum = reduction == 2 ? kept(losses) : total(losses);
  call.set_real_result(reduction == 0 ? sum / total(weights) : sum);
}

}  // namespace tilesim::onnx
