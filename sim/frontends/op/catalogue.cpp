#include "sim/frontends/op/catalogue.h"

#include "compiler/import/tflite/dialect.h"
#include "compiler/ops/op_def.h"
#include "isa/base/error.h"
#include "sim/frontends/op/builders.h"

namespace tilesim {
namespace {

constexpr std::string_view kBroadcasts = "x and w broadcast against each other, as in NumPy.";
constexpr std::string_view kKeepsAxes = "Each reduced axis stays, with size 1.";

// clang-format off
constexpr auto kCatalogue = std::to_array<CatalogueEntry>({
    {"abs", OpKind::abs, build_unary, "", "y = |x|", "The result saturates.",
     "--x 1 --x-scale 0.25 --x-zero 5 --y-scale 0.5"},
    {"sign", OpKind::sign, build_sign, "", "y = -1, 0 or 1, by the sign of x",
     "Codes give raw signs: int8 with scale 1 and zero point 0. Any other --y encoding adds a\n"
     "conversion, which is shown as a step of its own.",
     "--x 4,5,6 --x-zero 5"},
    {"add", OpKind::add, build_binary, "w", "y = x + w", kBroadcasts,
     "--x 10 --x-scale 0.5 --x-zero 2 --w 10 --w-scale 0.25 --w-zero -2 --y-scale 0.5"},
    {"sub", OpKind::sub, build_binary, "w", "y = x - w", kBroadcasts,
     "--x-shape 8,16 --w-shape 16 --y-scale 2"},
    {"mul", OpKind::mul, build_binary, "w", "y = x * w", kBroadcasts,
     "--x 7 --x-scale 0.5 --x-zero 1 --w 6 --w-scale 0.25 --w-zero -2 --y-scale 0.5 --y-zero 3"},
    {"sum", OpKind::sum, build_reduction, "axes", "y = the sum of x over --axes", kKeepsAxes,
     "--x 6,7,8 --x-zero 5"},
    {"max", OpKind::reduce_max, build_reduction, "axes", "y = the maximum of x over --axes", kKeepsAxes,
     "--x 20,12 --x-scale 0.1,0.5 --x-axis 0"},
    {"min", OpKind::reduce_min, build_reduction, "axes", "y = the minimum of x over --axes", kKeepsAxes,
     "--x 7,3,9"},
    {"mean", OpKind::mean, build_reduction, "axes", "y = the mean of x over --axes", kKeepsAxes,
     "--x-shape 1,7,7,32 --axes 1,2 --y-scale 0.25"},
    {"prelu", OpKind::prelu, build_prelu, "w", "y = x if x >= 0, else w * x",
     "The slopes w are constants that broadcast against x.",
     "--x 6,-4,-8,2 --x-shape 2,2 --w 1,2 --w-scale 0.25"},
    {"layernorm", OpKind::layer_normalization, build_layer_normalization, "w bias axes epsilon",
     "y = (x - mean) / sqrt(variance + epsilon) * w + bias",
     "--axes are the last axes. w and the bias are constants; without any of its flags, w is 1.",
     "--x 1,1,5,5 --epsilon 0"},
    {"slice", OpKind::strided_slice, build_slice, "slice", "y = x[--slice]",
     "Without any --y flag, y has x's encoding. Bounds past an end stop there, as in NumPy.",
     "--x-shape 4,32 --slice ::-1,15:18"},
    {"depthwise", OpKind::depthwise_conv_2d, build_depthwise, "w bias stride dilation padding",
     "y = each channel of x convolved with filters of its own, + bias",
     "x is [batch, rows, columns, channels]. w is constant, [1, rows, columns, a multiple of the\n"
     "channels], and 3 by 3 by default. --set matrix.depthwise=false uses the vector unit.\n"
     "ONNX has it as a grouped CONV_2D, so there w is shown with its channels first.",
     "--x 1,4,2,5,3,6 --x-shape 1,1,3,2 --w 1,2,-2,1 --w-shape 1,1,2,2 --set matrix.depthwise=false"},
    {"quantize", OpKind::quantize, build_conversion, "", "y = x, in another encoding",
     "It quantizes floats, rescales codes, and with a float --y-type dequantizes.",
     "--x -1.3,0.25,0.75,99 --y-scale 0.5 --y-zero 3"},
    {"fake-quant", OpKind::fake_quantize, build_fake_quantize, "levels scale-type",
     "y = (clamp(round(x / scale) + zero, --levels) - zero) * scale, with a mask",
     "x and y are floats, and --y-scale, --y-zero and --y-axis give the grid that y lies on.\n"
     "The second output is true where the clamp changed nothing.",
     "--x 0.6,-3.2,9.4,0.6,-3.2,9.4 --x-shape 2,3 --y-scale 0.5,2 --y-zero 1,-1 --y-axis 0 --levels -4,7"},
});
// clang-format on

}  // namespace

bool CatalogueEntry::takes(std::string_view flag) const {
  const std::string_view tensor = flag.substr(0, flag.find('-'));
  const std::vector<std::string_view> own = split(flags, ' ');
  return tensor == "x" || tensor == "y" || flag == "format" ||
         std::ranges::count(own, tensor == "w" ? tensor : flag) > 0;
}

std::span<const CatalogueEntry> op_catalogue() { return kCatalogue; }

const CatalogueEntry& op_named(std::string_view name) {
  return kCatalogue.at(index_of(name, names_of(kCatalogue, &CatalogueEntry::name), "operator"));
}

SingleOpGraphBuilder build_op(const CatalogueEntry& entry, const OpFlags& flags) {
  for (const auto& [flag, value] : flags.given) {
    if (entry.takes(flag)) continue;
    throw InputError("{0} does not use --{1}; see `tilesim op {0} --help`", entry.name, flag);
  }
  if (flags.text("format") == "tflite" && accepted_encodings(tflite::dialect(), entry.kind) == 0) {
    flags.refuse("format", fmt::format("onnx, since TFLite has no {}", entry.name));
  }
  return entry.build(flags, entry.kind);
}

}  // namespace tilesim
