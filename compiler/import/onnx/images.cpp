// Operators on images, which have their channels first and one or two spatial axes.

#include <cmath>

#include "compiler/import/onnx/translations.h"
#include "isa/base/units.h"

namespace tilesim::onnx {
namespace {

using Pair = Sliding::Pair;
enum class AutoPad : uint8_t { given, valid, same_upper, same_lower };

/// The attributes of a window. With one spatial axis, that is the columns.
class WindowReader {
 public:
  WindowReader(Call& call, TensorId image)
      : call_(call),
        shape_(call.shape(image)),
        mode_(static_cast<AutoPad>(
            call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}))) {
    if (shape_.size() != 3 && shape_.size() != 4) {
      throw InputError("the input has shape {}; accepted: 3 or 4 axes", bracketed(shape_));
    }
    sliding.step = pair("strides", 1);
    sliding.dilation = pair("dilations", 1);
    const Ints pads = numbers("pads", 2 * axes(), 0);
    sliding.pad_before = spread(std::span(pads).first(axes()), 0);
    sliding.pad_after = spread(std::span(pads).last(axes()), 0);
    if (mode_ != AutoPad::given && std::ranges::count(pads, 0) != std::ssize(pads)) {
      throw InputError("it has pads and auto_pad; accepted: one of them");
    }
  }

  [[nodiscard]] size_t axes() const { return shape_.size() - 2; }
  static Pair sizes_of(const Dims& shape) { return spread(shape.part(2, shape.size()), 1); }
  Pair pair(std::string_view name, int64_t fallback) {
    return spread(numbers(name, axes(), fallback), fallback);
  }

  void take_window_from(TensorId weights) {
    const Dims filter = call_.shape(weights);
    if (filter.size() != shape_.size()) {
      throw InputError("the filter has shape {}; accepted: {} axes", bracketed(filter),
                       shape_.size());
    }
    taps = sizes_of(filter);
    const std::optional<Ints> given = call_.attribute<Ints>("kernel_shape");
    if (given && !std::ranges::equal(*given, filter.part(2, filter.size()))) {
      throw InputError("kernel_shape is {}; accepted: the filter's, in {}", bracketed(*given),
                       bracketed(filter));
    }
  }

  void take_pool_window() {
    if (!call_.attribute<Ints>("kernel_shape")) throw InputError("its kernel_shape is missing");
    taps = pair("kernel_shape", 1);
    // With auto_pad, the formulas for both modes come to the same size.
    sliding.ceil_mode = call_.flag("ceil_mode") && mode_ == AutoPad::given;
  }

  /// Turns auto_pad into pads.
  void settle_padding() {
    for (size_t axis = 0; is_same() && axis < 2; ++axis) {
      const int64_t size = sizes_of(shape_).at(axis);
      const int64_t step = sliding.step.at(axis);
      divide(axis, std::max<int64_t>((ceil_div(size, step) - 1) * step + reach(axis) - size, 0));
    }
  }

  /// The same for a transposed convolution, whose padding is cut off the result. Returns
  /// the shape of that.
  Dims spread_out(int64_t channels) {
    const Pair extra = pair("output_padding", 0);
    const bool sized = call_.attribute<Ints>("output_shape").has_value();
    const Pair wanted = pair("output_shape", 1);
    Pair result{};
    for (const size_t axis : {0, 1}) {
      const int64_t size = sizes_of(shape_).at(axis);
      const int64_t step = sliding.step.at(axis);
      const int64_t full = (size - 1) * step + reach(axis) + extra.at(axis);
      result.at(axis) = full - sliding.pad_before.at(axis) - sliding.pad_after.at(axis);
      if (const int64_t limit = std::max(step, sliding.dilation.at(axis));
          extra.at(axis) >= limit) {
        throw InputError("output_padding is {}; accepted: under {}", extra.at(axis), limit);
      }
      if (!sized && !is_same()) continue;
      result.at(axis) = sized ? wanted.at(axis) : size * step;
      // A given size may stand in for output_padding. Implementations differ on anything larger.
      if (const int64_t most = sized ? full + step - 1 : full; result.at(axis) > most) {
        throw InputError("the result would have size {}; accepted: up to {}", result.at(axis),
                         most);
      }
      divide(axis, std::max<int64_t>(full - result.at(axis), 0));
    }
    return image_of(channels, result);
  }

  Pair taps{1, 1};
  Sliding sliding{.channels_first = true};

 private:
  static Pair spread(std::span<const int64_t> values, int64_t filler) {
    return {values.size() == 2 ? values.front() : filler, values.back()};
  }

  Ints numbers(std::string_view name, size_t count, int64_t least) {
    const Bounds bounds{least, 1 << 20};
    Ints values = call_.attribute<Ints>(name).value_or(Ints(count, least));
    const auto fits = [&](int64_t value) { return bounds.contains(value); };
    if (values.size() == count && std::ranges::all_of(values, fits)) return values;
    throw InputError("{} is {}; accepted: {} numbers from {} to {}", name, bracketed(values), count,
                     bounds.min, bounds.max);
  }

  [[nodiscard]] bool is_same() const { return mode_ >= AutoPad::same_upper; }
  [[nodiscard]] int64_t reach(size_t axis) const {
    return (taps.at(axis) - 1) * sliding.dilation.at(axis) + 1;
  }

  void divide(size_t axis, int64_t padding) {
    sliding.pad_before.at(axis) =
        mode_ == AutoPad::same_upper ? padding / 2 : padding - padding / 2;
    sliding.pad_after.at(axis) = padding - sliding.pad_before.at(axis);
  }

  [[nodiscard]] Dims image_of(int64_t channels, const Pair& sizes) const {
    if (axes() == 1) return {shape_[0], channels, sizes[1]};
    return {shape_[0], channels, sizes[0], sizes[1]};
  }

  Call& call_;
  Dims shape_;
  AutoPad mode_;
};

int64_t checked_groups(Call& call, int64_t channels) {
  const int64_t groups = call.integer("group", 1);
  if (groups >= 1 && groups <= std::max<int64_t>(channels, 1) && channels % groups == 0)
    return groups;
  throw InputError("group is {}; accepted: a divisor of the {} input channels", groups, channels);
}

/// The factor for each axis, or else its size.
Dims resized_shape(Call& call, const Dims& shape, Sampling& sampling) {
  const size_t scales_input = call.opset() < 11 ? 1 : 2;
  const Ints axes = call.attribute<Ints>("axes").value_or(axes_from(0, shape.size()));
  const auto scales =
      call.has_input(scales_input) ? call.reals_from(scales_input, "scales") : std::vector<float>();
  const Ints sizes = call.has_input(3) ? call.integers_from(3, "sizes") : Ints();
  if (scales.size() + sizes.size() != axes.size() || (!scales.empty() && !sizes.empty())) {
    throw InputError("it has scales {} and sizes {}; accepted: {} of one of them",
                     bracketed(scales), bracketed(sizes), axes.size());
  }
  if (ReducedShape(shape, axes).without.size() + axes.size() != shape.size()) {
    throw InputError("the axes are {}; accepted: each once", bracketed(axes));
  }
  Dims result = shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = checked_axis(axes[i], shape);
    const float scale = scales.empty() ? 0 : scales[i];
    if (sizes.empty() &&
        (!std::isgreater(scale, 0) || scale > 1 << 20 || (axis < 2 && scale != 1))) {
      throw InputError("the scales are {}; accepted: above 0, and 1 for batch and channels",
                       bracketed(scales));
    }
    result[axis] =
        sizes.empty() ? static_cast<int64_t>(scale * static_cast<float>(shape[axis])) : sizes[i];
    // Corners meet whatever the factor is, so only the whole size counts.
    if (axis >= 2 && sampling.grid != Sampling::Grid::align_corners)
      sampling.factors.at(axis - 2) = scale;
  }
  return result;
}

}  // namespace

/// Codes that are not yet quantized sum into int32.
void conv(Call& call, const Translation& /*row*/) {
  const TensorId x = call.input(0);
  const TensorId weights = call.input(1);
  WindowReader window(call, x);
  window.take_window_from(weights);
  const Dims filter = call.shape(weights);
  const int64_t depth = call.shape(x)[1] / checked_groups(call, call.shape(x)[1]);
  if (filter[1] != depth) {
    throw InputError("the filter has shape {}; accepted: {} input channels", bracketed(filter),
                     depth);
  }
  window.settle_padding();
  call.set_result(call.infer(OpKind::conv_2d, {x, weights, call.optional_input(2)},
                             {sum_type(call.element(x))}, ConvAttributes{window.sliding}));
}

void conv_transpose(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  const TensorId weights = call.input(1);
  WindowReader window(call, x);
  window.take_window_from(weights);
  const int64_t channels = call.shape(weights)[1] * checked_groups(call, call.shape(x)[1]);
  const TensorType result{call.element(x), window.spread_out(channels)};
  call.set_result(call.add(row.becomes, {x, weights, call.optional_input(2)}, result,
                           ConvAttributes{window.sliding}));
}

void average_pool(Call& call, const Translation& row) {
  const TensorId x = call.input(0);
  WindowReader window(call, x);
  window.take_pool_window();
  window.settle_padding();
  const PoolAttributes attributes{window.taps, window.sliding, call.flag("count_include_pad")};
  call.set_result(call.apply(row.becomes, {x}, attributes));
}

void max_pool(Call& call, const Translation& row) {
  const TensorId x = call.moved_input(0);
  WindowReader window(call, x);
  window.take_pool_window();
  window.settle_padding();
  const PoolAttributes attributes{
      .window = window.taps, .sliding = window.sliding, .column_major = call.flag("storage_order")};
  std::vector<TensorType> results = {call.type(x)};
  if (call.wants_output(1)) results.push_back({DataType::int64});
  const std::vector<TensorId> ids = call.infer(row.becomes, {x}, results, attributes);
  for (size_t i = 0; i < ids.size(); ++i) call.set_result(ids[i], i);
}

void resize(Call& call, const Translation& /*row*/) {
  using enum Sampling::Grid;
  using enum Sampling::Nearest;
  const bool nearest = call.choice("mode", {"nearest", "linear"}) == 0;
  TensorId x = call.moved_input(0);
  // The QOperator form interpolates codes, which any scale turns into the same codes.
  if (!nearest && is_8_bit(call.element(x)) && !call.type(x).quantization.per_tensor()) {
    x = call.values().relabelled(x, {{1}, {0}});
  }
  TensorType result = call.type(x);
  if (result.shape.size() != 4) {
    throw InputError("the input has shape {}; accepted: 4 axes", bracketed(result.shape));
  }

  ResizeAttributes attributes{.channels_first = true};
  if (call.opset() >= 11) {
    constexpr std::array kGrids = {half_pixel, asymmetric, pytorch_half_pixel, align_corners};
    constexpr std::array kRules = {ties_down, ties_up, Sampling::Nearest::floor,
                                   Sampling::Nearest::ceil};
    attributes.sampling = {
        kGrids.at(call.choice("coordinate_transformation_mode",
                              {"half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"})),
        kRules.at(call.choice("nearest_mode",
                              {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}))};
    call.require_default("antialias", 0);
    call.choice("keep_aspect_ratio_policy", {"stretch"});
    // These, and the region in input 1, belong to cubic weights and to cropping.
    call.without_effect({"cubic_coeff_a", "exclude_outside", "extrapolation_value"});
    call.optional_input(1);
  }
  result.shape = resized_shape(call, result.shape, attributes.sampling);
  // Opset 10 does not say which pixel is the nearest. onnxruntime rounds up when it shrinks.
  const auto [least, most] = std::ranges::minmax(attributes.sampling.factors);
  if (call.opset() < 11 && nearest && least < 1) {
    if (most > 1)
      throw InputError("it shrinks one axis and enlarges the other; accepted: from opset 11");
    attributes.sampling.nearest = Sampling::Nearest::ceil;
  }
  call.set_result(call.add(nearest ? OpKind::resize_nearest_neighbor : OpKind::resize_bilinear,
                           {x, call.constant(result.shape.part(2, 4))}, result, attributes));
}

/// What Resize was before opset 10. Its scales were an attribute before opset 9.
void upsample(Call& call, const Translation& row) {
  using Floats = std::vector<float>;
  const Floats listed = call.attribute<Floats>("scales").value_or(Floats());
  const TensorId scales =
      call.opset() >= 9
          ? call.input(1)
          : call.constant({DataType::float32, {std::ssize(listed)}, copy_of(bytes_of(listed))});
  call.read_as({call.moved_input(0), scales}, 10);
  resize(call, row);
}

}  // namespace tilesim::onnx
