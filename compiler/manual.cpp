#include "compiler/manual.h"

#include "compiler/import/onnx/dialect.h"
#include "compiler/import/onnx/translations.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/dialect.h"
#include "compiler/ops/op_def.h"

namespace tilesim {
namespace {

constexpr std::string_view kIntroduction = R"(# Supported operators

`tilesim operators` prints this page from the compiler's own tables.
[Operator arithmetic](operators/arithmetic.md) gives the formulas and the limits.

The encodings are those of an operator's first input of data. *Quantized* means one scale, and
*8-bit* is int8 or uint8. *Float* is any of the [float types](operators/formats.md). A *plain integer* or bool has no scale. In
ONNX, the quantized ones are what an operator reads directly from a DequantizeLinear; after any
other, it works on the floats.
)";

/// The widest sets come first.
using Groups = std::map<Encodings, std::vector<std::string_view>, std::greater<>>;

/// A row for each set of encodings.
std::string table_of(const Groups& groups) {
  std::string text = "| Encodings | Operators |\n|---|---|\n";
  for (const auto& [encodings, names] : groups) {
    text += fmt::format("| {} | {} |\n",
                        encodings == 0 ? "worked out when compiling" : describe(encodings),
                        join(names));
  }
  return text;
}

}  // namespace

std::string operator_manual() {
  Groups in_tflite = {{0, names_of(tflite::kShapeArithmetic, &OpDef::TfliteName::builtin)}};
  for (const OpDef& definition : operator_table()) {
    const Encodings accepted = accepted_encodings(tflite::dialect(), definition.kind);
    if (accepted != 0) in_tflite[accepted].push_back(definition.tflite.builtin);
  }
  Groups in_onnx;
  for (const onnx::Translation& row : onnx::translation_table()) {
    in_onnx[accepted_encodings(onnx::dialect(), row.becomes) & row.encodings].push_back(row.name);
  }
  return fmt::format("{}\n## TFLite\n\n{}\n## ONNX\n\n{}", kIntroduction, table_of(in_tflite),
                     table_of(in_onnx));
}

}  // namespace tilesim
