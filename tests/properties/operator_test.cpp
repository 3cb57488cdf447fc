// Operators on drawn shapes, encodings, values and machines. The seed is fixed unless RC_PARAMS is
// set, as in RC_PARAMS="seed=7 max_success=5000". A failure prints the flags of `tilesim op`.

#include <rapidcheck.h>

#include "compiler/graph/shapes.h"
#include "isa/assembly/assembler.h"
#include "isa/types/elements.h"
#include "sim/frontends/op/catalogue.h"
#include "sim/frontends/op/kernel.h"
#include "sim/verify/comparison/reference_comparison.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;

int64_t between(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}
bool one_in(int64_t count) { return between(1, count) == count; }
template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

/// Small, with up to two axes around a multiple of the alignment.
Shape draw_shape(int64_t rank) {
  Shape shape(rank);
  for (int64_t& size : shape) size = between(1, rank > 4 ? 2 : 3);
  shape[between(0, rank - 1)] = one_of({1, 2, 15, 16, 17});
  shape.back() = one_of({1, 3, 15, 16, 17, 31, 32, 33, 65});
  return shape;
}

/// Powers of two make ties.
float draw_scale() {
  const float fraction = one_in(3) ? 1 : static_cast<float>(between(1000, 1999)) / 1000;
  return std::ldexp(fraction, static_cast<int>(between(-6, 1)));
}

/// Draws the flags of an operator, within what its format accepts.
class Draw {
 public:
  explicit Draw(std::string_view op) : op_(op) {
    tflite_ = !is({"layernorm", "fake-quant"}) && one_in(3);
    set("format", tflite_ ? "tflite" : "onnx");
    const bool floats = is({"fake-quant"}) || (tflite_ && is({"sign"})) || one_in(5);
    element_ = floats                     ? one_of({float32, float16})
               : tflite_ && is({"prelu"}) ? one_of({int8, uint8})
                                          : one_of({int8, uint8, int16});
    if (!is({"prelu", "layernorm", "quantize", "fake-quant", "depthwise", "conv"}) && one_in(12)) {
      element_ =
          is({"sum", "mean", "sign"}) ? one_of({int32, int64}) : one_of({int8, int16, int32});
      set("x-scale", "none");
    }
    if (is({"depthwise", "conv"})) {
      convolution();
    } else {
      vector_operator();
    }
  }

  OpFlags flags;

 private:
  [[nodiscard]] bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::count(names, op_) > 0;
  }
  void set(const std::string& name, std::string_view value) { flags.given[name] = value; }
  void set(const std::string& name, const Ints& values) { set(name, join(values, ",")); }

  /// With a scale for each position on `axis`, if there is one.
  void encode(const std::string& name, DataType element, const Shape& shape,
              std::optional<int64_t> axis, bool symmetric = false) {
    if (name != "y") set(name + "-shape", shape);
    set(name + "-type", name_of(element));
    if (is_float(element) || flags.text("x-scale") == "none") return;
    const int64_t count = axis ? shape[*axis] : 1;
    const auto [least, most] = bounds_of(element == int32 ? int16 : element);
    const float scale = draw_scale();
    const int64_t zero = symmetric ? 0 : one_of({int64_t{0}, least, most, between(least, most)});
    Random random(between(0, 999));
    const bool zeros_differ = !symmetric && one_in(2);
    std::vector<float> scales = {scale};
    Ints zeros = {zero};
    while (std::ssize(scales) < count) {
      scales.push_back(scale * static_cast<float>(random.between(2, 40)) / 8);
      zeros.push_back(zeros_differ ? random.between(least, most) : zero);
    }
    set(name + "-scale", join(scales, ","));
    set(name + "-zero", zeros);
    if (axis) set(name + "-axis", Ints{*axis});
  }

  /// ONNX mixes encodings freely.
  void encode_any(const std::string& name, const Shape& shape) {
    if (tflite_ || flags.text("x-scale") == "none") return encode(name, element_, shape, {});
    const DataType element =
        name != "x" && one_in(3) ? one_of({int8, uint8, int16, int32, float16, float32}) : element_;
    const bool per_axis = !is({"slice"}) && one_in(4);
    encode(name, element, shape,
           per_axis ? std::optional(between(0, std::ssize(shape) - 1)) : std::nullopt);
  }

  void vector_operator() {
    const int64_t rank = between(1, 6);
    Shape shape = draw_shape(rank);
    encode_any("x", shape);
    if (is({"fake-quant"})) return fake_quantization(shape);
    if (is({"add", "sub", "mul", "prelu", "layernorm"})) {
      Shape other(shape.begin() + between(0, rank - 1), shape.end());
      for (int64_t& size : other) size = one_in(3) ? 1 : size;
      encode_any("w", other);
    }
    if (is({"layernorm", "sum", "max", "min", "mean"})) reduce(shape);
    if (is({"slice"})) {
      const auto range = [](int64_t size) {
        const int64_t begin = between(-size, size - 1);
        const std::string end = one_in(4) ? std::to_string(between(-size - 1, size + 1)) : "";
        return fmt::format("{}:{}:{}", begin, end, one_of({1, 2, -1, -3}));
      };
      set("slice", join(shape, ",", range));
    }
    if (is({"sign", "slice"}) && (tflite_ || one_in(2))) return;
    if (is({"quantize"}) && tflite_) return encode("y", one_of({int8, int16, float32}), shape, {});
    encode_any("y", shape);
  }

  /// Draws the axes, and leaves the result's shape.
  void reduce(Shape& shape) {
    const int64_t rank = std::ssize(shape);
    const bool normalises = is({"layernorm"});
    Ints axes = {between(0, rank - 1)};
    for (int64_t axis = axes[0] + 1; axis < rank; ++axis) {
      if (normalises || one_in(2)) axes.push_back(axis - rank);
    }
    set("axes", axes);
    for (const int64_t axis : normalises ? Ints() : axes) shape[(axis + rank) % rank] = 1;
    if (normalises && one_in(2)) set("bias", "0.375");
  }

  void fake_quantization(const Shape& shape) {
    encode("y", int8, shape, between(0, std::ssize(shape) - 1));
    set("y-type", one_of({"float16", "float32"}));
    set("scale-type", one_of({"float16", "float32"}));
    const int64_t low = between(-200, 20);
    set("levels", Ints{low, low + between(0, 300)});
  }

  void convolution() {
    const bool depthwise = is({"depthwise"});
    const int64_t depth = one_of({1, 3, 15, 16, 17});
    const int64_t groups = depthwise ? 1 : between(1, 2);
    const int64_t filters = (depthwise ? depth : groups * one_of({1, 8, 17})) * between(1, 2);
    const Shape image = {between(1, 2), between(1, 5), between(2, 7), depth * groups};
    Shape filter = {filters, between(1, 3), between(1, 3), depth};
    if (depthwise) filter = {1, filter[1], filter[2], filters};
    encode("x", element_, image, {});
    const DataType weights = is_float(element_)  ? element_
                             : !tflite_          ? one_of({int8, uint8, int16})
                             : element_ == uint8 ? uint8
                                                 : int8;
    encode("w", weights, filter, one_in(2) ? std::optional(depthwise ? 3 : 0) : std::nullopt,
           tflite_);
    encode("y", element_, {}, {});
    if (!is_float(element_)) set("y-scale", fmt::format("{}", 64 * draw_scale()));
    if (depthwise && one_in(2)) set("bias", Random(between(0, 9)).codes(int16, filters));
    set("stride", Ints{between(1, 2), between(1, 3)});
    const Ints dilation = {between(1, 2), between(1, 2)};
    set("dilation", dilation);
    // Only TFLite lets a window be larger than its image.
    const bool fits =
        (filter[1] - 1) * dilation[0] < image[1] && (filter[2] - 1) * dilation[1] < image[2];
    set("padding", (fits || tflite_) && one_in(2) ? "valid" : "same");
  }

  std::string_view op_;
  bool tflite_ = false;
  DataType element_ = int8;
};

/// `tilesim op` has no full convolution.
SingleOpGraphBuilder build_convolution(const OpFlags& flags) {
  SingleOpGraphBuilder builder(
      flags, {given_tensor(flags, "x", int8, {}), given_tensor(flags, "w", int8, {})});
  const TensorId w = builder.add_given(1, /*weights=*/true);
  const Dims image = builder.x().shape;
  const Dims filter = builder.type(w).shape;
  const Ints step = flags.integers("stride", "");
  const Ints dilation = flags.integers("dilation", "");
  const Sliding window{.step = {step[0], step[1]},
                       .dilation = {dilation[0], dilation[1]},
                       .same_padding = flags.text("padding") == "same"};
  const Dims shape = {image[0], slide_of(image[1], filter[1], window, 0).output,
                      slide_of(image[2], filter[2], window, 1).output, filter[0]};
  builder.add_node(OpKind::conv_2d, {0, w}, builder.result(shape), ConvAttributes{window});
  return builder;
}

/// Codes anywhere, or so near the zero point that results do not saturate. Floats are eighths,
/// which make ties, or anything; with `specials`, some are no ordinary numbers. A sum that outgrew
/// int64 would fault.
Array draw_values(const TensorType& type, bool specials, bool summed) {
  Random random(between(0, 1 << 30));
  const int64_t count = type.shape.product();
  const bool narrow = one_in(2);
  if (!is_float(type.element)) {
    Ints codes = random.codes(type.element == int64 ? int32 : type.element, count);
    const auto [least, most] =
        summed && type.element == int64 ? signed_bounds(63) : bounds_of(type.element);
    for (int64_t i = 0; i < count && narrow; ++i) {
      codes[i] =
          std::clamp(static_cast<int64_t>(zero_at(type, i)) + random.between(-20, 20), least, most);
    }
    codes[random.between(0, count - 1)] = random.one_of({least, most});
    return array_of(type.element, type.shape, codes);
  }
  std::vector<float> values(count);
  for (float& value : values) {
    value = static_cast<float>(random.between(-800, 800)) / (narrow ? 8 : 77.7F);
    if (specials && random.between(0, 30) == 0) {
      value = random.one_of({-0.0F, 1e-42F, 3e-7F, 6e4F, -3e38F, 3e38F, INFINITY, -INFINITY, NAN});
    }
  }
  Array array{type.element, type.shape, Bytes(type.bytes())};
  encode_floats(type.element, values, array.data);
  return array;
}

Changes draw_numerics() {
  Changes changes;
  if (one_in(4))
    changes.push_back(fmt::format("numerics.rounding={}", kRoundingNames.at(between(0, 5))));
  if (one_in(4)) changes.push_back(fmt::format("numerics.multiplier_bits={}", between(1, 31)));
  return changes;
}

Changes with_drawn_machine(Changes changes) {
  const auto draw = [&](std::string_view key, std::initializer_list<std::string_view> values) {
    if (one_in(2)) changes.push_back(fmt::format("{}={}", key, one_of(values)));
  };
  draw("scratchpad.size", {"3KiB", "5000", "32KiB"});
  draw("scratchpad.alignment", {"1", "4", "32", "64"});
  draw("scratchpad.banks", {"1", "3"});
  draw("params.near_reach", {"0", "64"});
  draw("matrix.depthwise", {"false"});
  draw("matrix.rows", {"3", "64"});
  draw("matrix.cols", {"5", "32"});
  draw("vector.lanes", {"1", "12", "256"});
  draw("vector.startup", {"0", "50"});
  draw("vector.reduce_tree", {"false"});
  draw("sequencer.queue_depth", {"1", "2"});
  draw("dma.burst_bytes", {"7", "256"});
  draw("memory.bytes_per_cycle", {"1", "128"});
  draw("memory.latency", {"0", "500"});
  draw("matrix.pipelined", {"true"});
  draw("vector.line_buffers", {"true"});
  draw("vector.rows_per_step", {"3"});
  draw("scratchpad.section_size", {"1KiB"});
  draw("schedule.overlap_loads", {"false"});
  return changes;
}

bool admits_two_step_errors(const ReferenceComparison& comparison) {
  const CheckedTensor& result = comparison.checked[0];
  const StoredValues stored(comparison.graph, result.id, comparison.values);
  for (size_t i = 0; i < stored.size(); ++i) {
    const Expected& expected = result.expected[i];
    if (expected.admits(stored[i] + 2) || expected.admits(stored[i] - 2)) return true;
  }
  return false;
}

void check_operator(std::string_view name) {
  const OpFlags flags = Draw(name).flags;
  const Changes numerics = draw_numerics();
  const Changes other = with_drawn_machine(numerics);
  RC_LOG() << "tilesim op " << name;
  for (const auto& [flag, value] : flags.given) RC_LOG() << " --" << flag << ' ' << value;
  for (const std::string& change : other) RC_LOG() << " --set " << change;

  SingleOpGraphBuilder builder =
      name == "conv" ? build_convolution(flags) : build_op(op_named(name), flags);
  const bool specials = one_in(4);
  for (auto& [id, values] : builder.values) {
    values = draw_values(builder.type(id), specials, name == "sum" || name == "mean");
  }
  const bool can_activate = name == "add" || name == "mul" || name == "depthwise" || name == "conv";
  if (can_activate && one_in(3)) builder.graph.nodes[0].activation = {-1, 6};

  const ReferenceComparison comparison =
      compare_with_reference(builder.graph, builder.values, machine(numerics));
  RC_ASSERT(comparison.failure() == "");
  const ReferenceComparison again =
      compare_with_reference(builder.graph, builder.values, machine(other), {.compact = one_in(2)},
                             {.scratchpad_fill = one_of<uint8_t>({0x00, 0x7F, 0x80, 0xFF})});
  RC_ASSERT(again.values == comparison.values);
  RC_ASSERT(assemble(kernel_text(again.program), {}).code == again.program.code);

  // A float program's bound grows with cancellation, and int32 has more digits than a float.
  const auto has_short_codes = [](const Tensor& tensor) {
    const bool operand = !tensor.data || tensor.name == "w";
    return !operand || (tensor.type.quantization.per_tensor() && size_of(tensor.type.element) <= 2);
  };
  const bool nearest = numerics.empty() && name != "layernorm";
  if (nearest && std::ranges::all_of(builder.graph.tensors, has_short_codes)) {
    RC_ASSERT_FALSE(admits_two_step_errors(comparison));
  }
}

class AnyOperator : public ::testing::TestWithParam<std::string_view> {};

TEST_P(AnyOperator, StaysWithinItsBoundAndGivesEqualValuesOnEveryMachine) {
  setenv("RC_PARAMS", "seed=1 max_success=60", /*replace=*/0);
  EXPECT_TRUE(rc::check([] { check_operator(GetParam()); }));
}

std::vector<std::string_view> operator_names() {
  std::vector<std::string_view> names = names_of(op_catalogue(), &CatalogueEntry::name);
  names.emplace_back("conv");
  return names;
}

INSTANTIATE_TEST_SUITE_P(Properties, AnyOperator, ::testing::ValuesIn(operator_names()),
                         [](const auto& info) { return join(split(info.param, '-'), "_"); });

}  // namespace
}  // namespace tilesim::test
