#include "compiler/import/tflite/options.h"

#include <flatbuffers/minireflect.h>

#include "isa/base/text.h"

namespace tilesim::tflite {
namespace {

template <class Options>
const Options& required(const Options* options) {
  if (options == nullptr) throw InputError("its options are missing");
  return *options;
}

template <class Options>
Sliding read_sliding(const Options& options) {
  if (options.padding() != tfl::Padding::SAME && options.padding() != tfl::Padding::VALID) {
    throw InputError("the padding is {}; accepted: SAME, VALID",
                     static_cast<int>(options.padding()));
  }
  Sliding sliding{.step = {options.stride_h(), options.stride_w()},
                  .same_padding = options.padding() == tfl::Padding::SAME};
  if constexpr (requires { options.dilation_h(); }) {
    sliding.dilation = {options.dilation_h(), options.dilation_w()};
  }
  return sliding;
}

template <class Options>
ConvAttributes convolution(const Options& options) {
  ConvAttributes attributes{read_sliding(options)};
  if constexpr (requires { options.sum_type(); }) {
    attributes.int32_sums = options.sum_type() == tfl::Type::INT32;
  }
  return attributes;
}

PoolAttributes pool(const tfl::Pool& options) {
  return {{options.filter_h(), options.filter_w()}, read_sliding(options)};
}

SliceMasks strided_slice(const tfl::StridedSlice* options) {
  if (options == nullptr) return {};
  if (options->offset()) throw InputError("its ends are offsets; accepted: positions");
  return {options->begin_mask(), options->end_mask(), options->ellipsis_mask(),
          options->new_axis_mask(), options->shrink_axis_mask()};
}

template <class Options>
ResizeAttributes resize(const Options* options) {
  using enum Sampling::Grid;
  const bool corners = options != nullptr && options->align_corners();
  const bool centres = options != nullptr && options->half_pixel_centers();
  if (corners && centres) {
    throw InputError("it has align_corners and half_pixel_centers; accepted: one at most");
  }
  // With centres, the nearest pixel is the floor of a position that is half a pixel further on.
  return {.sampling = {.grid = corners   ? align_corners
                               : centres ? half_pixel
                                         : asymmetric,
                       .nearest = corners || centres ? Sampling::Nearest::ties_up
                                                     : Sampling::Nearest::floor,
                       .rounded_step = true},
          .sums_corners = true};
}

LstmAttributes lstm(const tfl::Lstm& options) {
  if (options.diagonal_recurrent_tensors()) {
    throw InputError("its recurrent weights are diagonal; accepted: whole matrices");
  }
  return {.time_major = options.time_major(), .cell_clip = options.cell_clip()};
}

FullyConnectedAttributes fully_connected(const tfl::FullyConnected* options) {
  if (options == nullptr) return {};
  if (options->weights_format() != 0) {
    throw InputError("the weights are shuffled; accepted: the default format");
  }
  return {.keep_dims = options->keep_num_dims(),
          .int32_sums = options->sum_type() == tfl::Type::INT32};
}

/// Empty for an operator that keeps its defaults.
std::optional<Attributes> read_attributes(const tfl::Operator& op, tfl::Builtin code) {
  using enum tfl::Builtin;
  switch (code) {
    case CONV_2D: return convolution(required(op.options_as_Conv()));
    case DEPTHWISE_CONV_2D: return convolution(required(op.options_as_Depthwise()));
    case TRANSPOSE_CONV: return convolution(required(op.options_as_TransposeConv()));
    case AVERAGE_POOL_2D:
    case MAX_POOL_2D: return pool(required(op.options_as_Pool()));
    case FULLY_CONNECTED: return fully_connected(op.options_as_FullyConnected());
    case SOFTMAX: return SoftmaxAttributes{.beta = required(op.options_as_Softmax()).beta()};
    case ADD: return AddAttributes{option_of(&op, &tfl::Add::pot_scale_int16)};
    case SUB: return AddAttributes{option_of(&op, &tfl::Sub::pot_scale_int16)};
    case STRIDED_SLICE: return strided_slice(op.options_as_StridedSlice());
    case ELU: return AlphaAttributes{1};
    case LEAKY_RELU: return AlphaAttributes{option_of(&op, &tfl::LeakyRelu::alpha)};
    case GELU: return GeluAttributes{option_of(&op, &tfl::Gelu::approximate)};
    case BATCH_MATMUL:
      return MatMulAttributes{
          {option_of(&op, &tfl::BatchMatMul::adj_x), option_of(&op, &tfl::BatchMatMul::adj_y)}};
    case UNIDIRECTIONAL_SEQUENCE_LSTM: return lstm(required(op.options_as_Lstm()));
    case RESIZE_BILINEAR: return resize(op.options_as_ResizeBilinear());
    case RESIZE_NEAREST_NEIGHBOR: return resize(op.options_as_ResizeNearest());
    case CONCATENATION: return AxisAttributes{option_of(&op, &tfl::Concatenation::axis)};
    case PACK: return AxisAttributes{option_of(&op, &tfl::Pack::axis)};
    case UNPACK: return AxisAttributes{option_of(&op, &tfl::Unpack::axis)};
    case GATHER:
      return GatherAttributes{option_of(&op, &tfl::Gather::axis),
                              option_of(&op, &tfl::Gather::batch_dims)};
    case SPACE_TO_DEPTH:
      return BlockAttributes{required(op.options_as_SpaceToDepth()).block_size()};
    case DEPTH_TO_SPACE:
      return BlockAttributes{required(op.options_as_DepthToSpace()).block_size()};
    case MIRROR_PAD:
      return PadAttributes{option_of(&op, &tfl::MirrorPad::symmetric) != 0 ? PadMode::symmetric
                                                                           : PadMode::reflect};
    case SUM:
    case REDUCE_MAX:
    case REDUCE_MIN:
    case MEAN: return ReduceAttributes{option_of(&op, &tfl::Reducer::keep_dims)};
    default: return std::nullopt;
  }
}

template <class Options>
Activation fused(const Options* options) {
  return options == nullptr ? Activation() : activation_of(options->activation());
}

Activation read_activation(const tfl::Operator& op, tfl::Builtin code) {
  using enum tfl::Builtin;
  switch (code) {
    case CONV_2D: return fused(op.options_as_Conv());
    case DEPTHWISE_CONV_2D: return fused(op.options_as_Depthwise());
    case TRANSPOSE_CONV: return fused(op.options_as_TransposeConv());
    case AVERAGE_POOL_2D:
    case MAX_POOL_2D: return fused(op.options_as_Pool());
    case FULLY_CONNECTED: return fused(op.options_as_FullyConnected());
    case ADD: return fused(op.options_as_Add());
    case SUB: return fused(op.options_as_Sub());
    case MUL: return fused(op.options_as_Mul());
    case DIV: return fused(op.options_as_Div());
    case L2_NORMALIZATION: return fused(op.options_as_L2Normalization());
    case CONCATENATION: return fused(op.options_as_Concatenation());
    case RELU: return {.min = 0};
    case RELU6: return {0, 6};
    case RELU_N1_TO_1: return {-1, 1};
    case RELU_0_TO_1: return {0, 1};
    default: return {};
  }
}

/// The tables that the union lacks are either empty, or those of operators that are refused.
size_t known_fields(tfl::Options kind) {
  const flatbuffers::TypeTable& all = *tfl::OptionsTypeTable();
  const int64_t at = flatbuffers::LookupEnum(static_cast<int64_t>(kind), all.values, all.num_elems);
  return at < 0 ? 0 : all.type_refs[all.type_codes[at].sequence_ref]()->num_elems;
}

template <class Options>
void check_count(const Options* options, size_t count, std::string_view what) {
  if (options == nullptr || std::cmp_equal(options->count(), count)) return;
  throw InputError("its options count {} {}; accepted: the {} that it has", options->count(), what,
                   count);
}

template <class Options>
void check_output_type(const Options* options, DataType stored) {
  // Type 0 is what is left where a writer sets none.
  if (options == nullptr || options->output_type() == tfl::Type::FLOAT32) return;
  const DataType named = type_of(options->output_type());
  if (named == stored) return;
  throw InputError("its options make the output {}; accepted: the tensor's type, {}",
                   name_of(named), name_of(stored));
}

}  // namespace

Activation activation_of(tfl::Activation activation) {
  switch (activation) {
    case tfl::Activation::NONE: return {};
    case tfl::Activation::RELU: return {.min = 0};
    case tfl::Activation::RELU_N1_TO_1: return {-1, 1};
    case tfl::Activation::RELU6: return {0, 6};
    default:
      throw InputError("the fused activation is {} ({}); accepted: NONE, RELU, RELU_N1_TO_1, RELU6",
                       static_cast<int>(activation), tfl::EnumNameActivation(activation));
  }
}

DataType type_of(tfl::Type type) {
  if (const auto found = find_type(&TypeDef::tflite, static_cast<int>(type))) return *found;
  throw InputError("its type is {} ({}); accepted: {}", static_cast<int>(type),
                   lower_case(tfl::EnumNameType(type)), join(types_in(&TypeDef::tflite)));
}

void check_options(const tfl::Operator& op, const Graph& graph, const Node& node, ByteView file) {
  check_fields(op, "the operator");
  if (op.later_options_type() != 0) {
    throw InputError("it has options of kind {} in builtin_options_2; accepted: none there",
                     op.later_options_type());
  }
  if (op.options() == nullptr || op.options_type() == tfl::Options::NONE) return;
  // A table that the union lacks has not been verified yet.
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!verifier.VerifyTableStart(static_cast<const uint8_t*>(op.options()))) {
    throw InputError("its options are damaged");
  }
  check_fields(op.options(), known_fields(op.options_type()), "its table of options");

  check_count(op.options_as_Pack(), node.inputs.size(), "inputs");
  check_count(op.options_as_Unpack(), node.outputs.size(), "outputs");
  check_count(op.options_as_Split(), node.outputs.size(), "outputs");
  check_count(op.options_as_SplitV(), node.outputs.size(), "outputs");
  if (node.outputs.empty()) return;
  const DataType result = graph.tensors[node.outputs[0]].type.element;
  check_output_type(op.options_as_ArgMax(), result);
  check_output_type(op.options_as_ArgMin(), result);
  check_output_type(op.options_as_Shape(), result);
}

std::vector<int64_t> list_option(const tfl::Operator* op) {
  const auto* new_shape = option_of(op, &tfl::Reshape::new_shape);
  return values_of<int64_t>(new_shape != nullptr ? new_shape
                                                 : option_of(op, &tfl::Squeeze::squeeze_dims));
}

std::string variable_name(const tfl::Operator* op) {
  const std::string container = text_of(option_of(op, &tfl::VarHandle::container));
  return (container.empty() ? "" : container + '/') + text_of(option_of(op, &tfl::VarHandle::name));
}

void read_options(const tfl::Operator& op, tfl::Builtin code, Node& node) {
  node.attributes = read_attributes(op, code).value_or(node.attributes);
  node.activation = read_activation(op, code);
}

}  // namespace tilesim::tflite
