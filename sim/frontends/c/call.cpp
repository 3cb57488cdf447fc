#include "sim/frontends/c/call.h"

#include "compiler/graph/shapes.h"
#include "compiler/ops/support/constraints.h"

namespace tilesim::c_api {
namespace {

using enum DataType;

void require_element(const View& view, std::initializer_list<DataType> accepted) {
  require_type(view.name, view.type.element, accepted);
}

void require_sizes(const View& view, const Dims& shape) {
  if (view.type.shape == shape) return;
  throw InputError("{} has shape {}; accepted: {}", view.name, bracketed(view.type.shape),
                   bracketed(shape));
}

/// With a quantization on either side, any two encodings of real numbers go together.
void require_matching(const View& self, const View& out, bool floats_may_differ = false) {
  require_element(self, {float16, float32, int8, uint8, int16, int32, int64});
  const bool reals = holds_reals(self.type) && holds_reals(out.type);
  if (!self.is_quantized() && !out.is_quantized()) {
    if (!reals || !floats_may_differ) require_element(out, {self.type.element});
  } else if (!reals) {
    const View& plain = self.is_quantized() ? out : self;
    throw InputError(
        "{} is {} with no quantization; accepted beside a quantized tensor: a float "
        "or a quantized one",
        plain.name, name_of(plain.type.element));
  }
}

/// Whether a plain integer or bool goes to a wider type or a float.
bool widens(const View& self, const View& out) {
  if (holds_reals(self.type) || out.is_quantized()) return false;
  const DataType to = out.type.element;
  return is_float(to) || size_of(to) > size_of(self.type.element);
}

/// As in NumPy, but a scalar counts as having one axis.
AxisUses reduced_axes(std::span<const int64_t> dim, const Dims& shape) {
  const Dims axes = shape.widened(1, 1);
  AxisUses uses(axes.size(), dim.empty() ? AxisUse::reduced : AxisUse::plain);
  for (const int64_t given : dim) {
    const size_t axis = with_context("dim", [&] { return checked_axis(given, axes); });
    if (std::exchange(uses[axis], AxisUse::reduced) == AxisUse::plain) continue;
    throw InputError("dim is {}; accepted: each axis at most once", bracketed(dim));
  }
  uses.resize(shape.size());
  return uses;
}

std::vector<int64_t> axes_with(AxisUse use, const AxisUses& uses) {
  std::vector<int64_t> axes;
  for (int64_t axis = 0; axis < std::ssize(uses); ++axis) {
    if (uses[axis] == use) axes.push_back(axis);
  }
  return axes;
}

/// A call of one node. Its axes are folded, since callers may have more than a graph's tensors.
class Builder {
 public:
  /// `views` has the first input, and then the outputs.
  Builder(OpKind kind, std::vector<View> views, const AxisUses& uses)
      : uses_(fold_axes(views, uses)) {
    if (uses_.size() > kMaxRank) {
      throw InputError("{} has {} axes that cannot be merged or dropped; accepted: up to {}",
                       views[0].name, uses_.size(), kMaxRank);
    }
    call_.graph.nodes.emplace_back(make_node(kind)).name = views[0].name;
    add_input(views[0]);
    for (const View& view : std::span(views).subspan(1)) {
      call_.outputs.push_back(view);
      node().outputs.push_back(call_.graph.outputs.emplace_back(add(view)));
    }
  }
  Builder(OpKind kind, const View& self, const View& out)
      : Builder(kind, {self, out}, AxisUses(self.type.shape.size(), AxisUse::plain)) {}

  Node& node() { return call_.graph.nodes.back(); }
  [[nodiscard]] std::vector<int64_t> axes(AxisUse use) const { return axes_with(use, uses_); }

  void add_input(const View& view) {
    call_.inputs.push_back(view);
    node().inputs.emplace_back(call_.graph.inputs.emplace_back(add(view)));
  }

  void add_constant(const std::string& name, const std::vector<int64_t>& values) {
    const ByteView data = call_.graph.keep(copy_of(bytes_of(values)));
    node().inputs.emplace_back(call_.graph.add({name, name, {int64, {std::ssize(values)}}, data}));
  }

  /// Puts a cast between the first input and the node.
  void cast_input(DataType element) {
    const TensorId self = call_.graph.inputs[0];
    const TensorId cast = call_.graph.add({"cast", "", {element, call_.inputs[0].type.shape}});
    node().inputs[0] = cast;
    call_.graph.nodes.insert(call_.graph.nodes.begin(), {OpKind::cast, "dtype", {self}, {cast}});
  }

  /// The node gives raw signs, and a second one takes them to the output's encoding.
  void convert_signs() {
    const TensorId out = node().outputs[0];
    const TensorType wanted = call_.graph.tensors[out].type;
    if (wanted == raw_sign_type(wanted.shape)) return;
    const TensorId signs = call_.graph.add({"signs", "", raw_sign_type(wanted.shape)});
    node().outputs = {signs};
    call_.graph.nodes.push_back({is_float(wanted.element) ? OpKind::dequantize : OpKind::quantize,
                                 "out",
                                 {signs},
                                 {out},
                                 QuantizeAttributes()});
  }

  Call finish() && { return std::move(call_); }

 private:
  TensorId add(const View& view) {
    return call_.graph.add({.name = view.name,
                            .id = view.name,
                            .type = view.type,
                            .strides = view.empty() ? std::nullopt : std::optional(view.strides)});
  }

  AxisUses uses_;
  Call call_;
};

}  // namespace

Call fake_quantize_call(const FakeQuantization& arguments) {
  const auto& [self, scale, zero_point, axis, levels, out, mask] = arguments;
  for (const View* real : {&self, &scale, &out}) require_element(*real, {float16, float32});
  require_element(zero_point, {int32});
  require_element(mask, {boolean});
  if (zero_point.is_quantized()) throw InputError("zeroPoint is quantized; accepted: plain int32");

  const Dims& shape = self.type.shape;
  const size_t channel =
      with_context("axis", [&, given = axis] { return checked_axis(given, shape); });
  require_sizes(scale, {shape[channel]});
  require_sizes(zero_point, {shape[channel]});
  require_sizes(out, shape);
  require_sizes(mask, shape);
  if (levels.min > levels.max || levels.min < INT32_MIN || levels.max > INT32_MAX) {
    throw InputError(
        "quantMin is {} and quantMax is {}; accepted: 32-bit numbers, the first no larger",
        levels.min, levels.max);
  }

  AxisUses uses(shape.size(), AxisUse::plain);
  uses[channel] = AxisUse::channel;
  Builder builder(OpKind::fake_quantize, {self, out, mask}, uses);
  builder.add_input(scale);
  builder.add_input(zero_point);
  builder.node().attributes =
      FakeQuantizeAttributes{.axis = builder.axes(AxisUse::channel).at(0), .levels = levels};
  return std::move(builder).finish();
}

Call abs_call(const View& self, const View& out) {
  require_matching(self, out);
  require_sizes(out, self.type.shape);
  return Builder(OpKind::abs, self, out).finish();
}

Call sign_call(const View& self, View out) {
  if (self.is_quantized() && !holds_reals(out.type)) {
    require_element(out, {int8, int16, int32});
    out.type.quantization = raw_sign_type({}).quantization;
  }
  require_matching(self, out);
  require_sizes(out, self.type.shape);
  Builder builder(OpKind::sign, self, out);
  if (self.is_quantized()) builder.convert_signs();
  return std::move(builder).finish();
}

Call reduction_call(OpKind kind, const View& self, std::span<const int64_t> dim, bool keep_dim,
                    const View& out) {
  const bool sums = kind == OpKind::sum;
  const bool has_dtype = sums || kind == OpKind::mean;
  const bool casts = has_dtype && widens(self, out);
  if (!casts) require_matching(self, out, /*floats_may_differ=*/has_dtype);
  if (sums && !holds_reals(out.type)) {
    with_context("with no quantization", [&] { require_element(out, {int32, int64}); });
  }
  const AxisUses uses = reduced_axes(dim, self.type.shape);
  const ReducedShape shape(self.type.shape, axes_with(AxisUse::reduced, uses));
  require_sizes(out, shape.result(keep_dim));
  if (!sums && shape.count == 0) {
    throw InputError("dim is {} and self has shape {}; accepted: axes of size 1 or more",
                     bracketed(dim), bracketed(self.type.shape));
  }

  Builder builder(kind, {self, keep_dim ? out : with_reduced_axes(out, uses)}, uses);
  builder.add_constant("dim", builder.axes(AxisUse::reduced));
  builder.node().attributes = ReduceAttributes{.keep_dims = true};
  if (casts) builder.cast_input(is_float(out.type.element) ? float32 : out.type.element);
  return std::move(builder).finish();
}

}  // namespace tilesim::c_api
