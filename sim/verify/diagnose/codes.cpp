#include "isa/types/elements.h"
#include "sim/verify/diagnose/fault_models.h"

namespace tilesim::diagnosis {
namespace {

using enum DataType;
using Integers = std::vector<int64_t>;

bool has_codes(const TensorType& type) {
  return type.quantization.per_tensor() && size_of(type.element) <= 4;
}

/// Keeps the type and the zero point if it can, since more kernels accept those.
void hold_centred(Operand& operand, Integers values) {
  require(!values.empty());
  const auto [least, most] = std::ranges::minmax(values);
  const Bounds codes = bounds_of(operand.type.element);
  const Bounds zeros{std::max(codes.min, codes.min - least), std::min(codes.max, codes.max - most)};
  int64_t& zero = operand.type.quantization.zero_points[0];
  if (zeros.min <= zeros.max) {
    zero = saturate(zero, zeros);
  } else {
    zero = 0;
    operand.type.element = std::max(most, -least) <= INT16_MAX ? int16 : int32;
  }
  for (int64_t& value : values) value += zero;
  operand.data = encoded(operand.type.element, std::move(values));
}

/// In steps of the output. A wider type may take another kernel, so it serves only at the limits.
Integers unsaturated(IsolatedNode node) {
  const TensorType output = node.output();
  const Bounds limits = bounds_of(output.element);
  Integers codes = decode_integers(output.element, node.run()[0]);
  const auto at_limit = [&](int64_t code) { return code == limits.min || code == limits.max; };
  Integers wide;
  if (std::ranges::any_of(codes, at_limit)) {
    node.output().element = int32;
    wide = decode_integers(int32, node.run()[0]);
  }
  for (size_t i = 0; i < codes.size(); ++i) {
    codes[i] = (at_limit(codes[i]) ? wide[i] : codes[i]) - output.quantization.zero_point();
  }
  return codes;
}

Bounds activation_codes(const Activation& activation, const Quantization& output) {
  const auto code = [&](float real) {
    return saturate(Wide{round_to_integer(real / output.scale(), Rounding::away)} +
                    output.zero_point());
  };
  return {code(activation.min), code(activation.max)};
}

Results signs(IsolatedNode& node, const std::function<int64_t(int64_t)>& sign) {
  require(node.kind == OpKind::sign && !is_float(node.output().element));
  Integers values = decode_integers(node.output().element, node.run()[0]);
  std::ranges::transform(values, values.begin(), sign);
  return {encoded(node.output().element, std::move(values))};
}

}  // namespace

FaultModel altered(std::function<void(IsolatedNode&)> alter) {
  return [alter = std::move(alter)](IsolatedNode node) {
    alter(node);
    return node.run();
  };
}

int64_t wrapped(int64_t value, DataType type) {
  const auto [least, most] = bounds_of(type);
  return ((value - least) & (most - least)) + least;
}

DataType other_signedness(DataType type) {
  require(is_8_bit(type));
  return type == int8 ? uint8 : int8;
}

void misread(IsolatedNode& node, size_t input, CodeRule rule) {
  Operand& operand = node.input(input);
  const DataType type = operand.type.element;
  require(has_codes(operand.type));
  Integers values = decode_integers(type, operand.data);
  bool changed = false;
  for (int64_t& value : values) {
    const Code code{value, operand.type.quantization.zero_point(), type};
    value = rule(code);
    changed = changed || value != code.centred();
  }
  require(changed);
  hold_centred(operand, std::move(values));
}

FaultModel reading(size_t input, CodeRule rule) {
  return altered([=](IsolatedNode& node) { misread(node, input, rule); });
}

FaultModel writing(CodeRule rule, bool activates_first) {
  return [=](IsolatedNode node) -> Results {
    const TensorType output = node.output();
    require(node.outputs.size() == 1 && has_codes(output));
    Bounds limits;
    if (!activates_first) {
      require(node.activation != Activation());
      limits = activation_codes(std::exchange(node.activation, {}), output.quantization);
    }
    Integers values = unsaturated(std::move(node));
    for (int64_t& value : values) {
      value = saturate(rule({value, output.quantization.zero_point(), output.element}), limits);
    }
    return {encoded(output.element, std::move(values))};
  };
}

FaultModel before_scaling(int64_t (*rule)(Unscaled), std::optional<Side> own_zero) {
  return [=](IsolatedNode node) -> Results {
    require(node.is({OpKind::abs, OpKind::sum, OpKind::reduce_max, OpKind::reduce_min}));
    const TensorType input = node.input().type;
    const TensorType output = node.output();
    require(has_codes(input) && has_codes(output) && output.bytes() > 0);
    if (own_zero == Side::input) node.input().type.quantization.zero_points = {0};
    node.output() = {int32, output.shape, {input.quantization.scales, {0}}};

    const double exact = double{input.quantization.scale()} / output.quantization.scale();
    const bool narrow = node.dialect.has_runtime_variants && node.kind == OpKind::abs;
    const Scale scale = Scale::from_real(narrow ? static_cast<float>(exact) : exact);
    const int64_t zero = own_zero == Side::output ? 0 : output.quantization.zero_point();
    const int64_t terms = input.shape.product() / output.shape.product();
    Integers values = decode_integers(int32, node.run()[0]);
    for (int64_t& value : values) {
      value = saturate(Wide{rescale(rule({value, terms, input, output}), scale, node.rounding())} +
                       zero);
    }
    return {encoded(output.element, std::move(values))};
  };
}

FaultModel scaling(double (*rule)(double)) {
  return altered([=](IsolatedNode& node) {
    require(has_codes(node.output()));
    const auto scale_of = [&](size_t i) {
      const std::vector<float>& scales = node.input(i).type.quantization.scales;
      return scales.empty() ? 1.0 : scales[0];
    };
    const bool multiplies = node.is({OpKind::mul, OpKind::conv_2d, OpKind::depthwise_conv_2d,
                                     OpKind::fully_connected, OpKind::batch_matmul});
    float& scale = node.output().quantization.scales[0];
    const double factor = scale_of(0) * (multiplies ? scale_of(1) : 1) / scale;
    const double change = factor / rule(factor);
    // The activation's limits stay the same codes.
    for (float* real : {&scale, &node.activation.min, &node.activation.max}) {
      *real = static_cast<float>(*real * change);
    }
  });
}

void use_raw_codes(IsolatedNode& node) {
  require(has_codes(node.input().type) && has_codes(node.output()));
  node.output().quantization = {{1}, {0}};
  for (std::optional<Operand>& operand : node.inputs) {
    if (operand && !operand->type.quantization.scales.empty()) {
      operand->type.quantization = {{1}, {0}};
    }
  }
}

void use_first_channel(IsolatedNode& node) {
  bool changed = false;
  const auto keep_first = [&](Quantization& quantization) {
    if (quantization.scales.size() < 2) return;
    std::ranges::fill(quantization.scales, quantization.scales[0]);
    std::ranges::fill(quantization.zero_points, quantization.zero_points[0]);
    changed = true;
  };
  keep_first(node.output().quantization);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.inputs[i]) continue;
    auto& [type, data, constant] = *node.inputs[i];
    keep_first(type.quantization);
    if (i == 0 || !node.is({OpKind::fake_quantize, OpKind::quantize, OpKind::dequantize})) continue;
    for (size_t byte = 0; byte < data.size(); ++byte) {
      data[byte] = data[byte % size_of(type.element)];
    }
    changed = true;
  }
  require(changed);
}

Results sign_with_zero_positive(IsolatedNode node) {
  return signs(node, [](int64_t sign) { return sign < 0 ? -1 : 1; });
}

Results sign_rescaled(IsolatedNode node) {
  require(has_codes(node.input().type));
  const Scale scale = Scale::from_real(node.input().type.quantization.scale());
  return signs(node, [&](int64_t sign) { return rescale(sign, scale, node.rounding()); });
}

}  // namespace tilesim::diagnosis
