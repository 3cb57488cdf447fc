#include "compiler/manual.h"

#include "compiler/import/onnx/dialect.h"
#include "compiler/import/onnx/translations.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/dialect.h"

namespace tilesim {
namespace {

constexpr std::string_view kIntroduction = R"(# Supported operators

`tilesim operators` prints this page from the compiler's own tables.
[Operator arithmetic](operators/arithmetic.md) gives the formulas, and
[Expanded operators](operators/expansions.md) those of the operators that become several others.
[TFLite and ONNX](run/formats.md) has the limits that hold for all operators.

The types are those of an operator's first input of data. *Quantized* means one scale, and *8-bit*
is int8 or uint8. *Float* is any of the [float types](operators/formats.md). A *plain integer* or
bool has no scale. *Hybrid* is float data with quantized weights. In ONNX, the quantized types are
what an operator reads directly from a DequantizeLinear; after any other, it works on the floats.
)";

struct Support {
  Encodings encodings = 0;
  std::string_view limits;
  bool is_hybrid = false;
};
using Supported = std::map<std::string_view, Support>;

std::string table_of(const Supported& operators) {
  std::string text = "| Operator | Types | Refused |\n|---|---|---|\n";
  for (const auto& [name, support] : operators) {
    const auto& [encodings, limits, is_hybrid] = support;
    text += fmt::format("| {} | {}{} | {} |\n", name,
                        encodings == 0 ? "worked out when compiling" : describe(encodings),
                        is_hybrid ? ", hybrid" : "", limits);
  }
  return text;
}

Supported in_tflite() {
  Supported all;
  for (const OpDef& definition : operator_table()) {
    const Encodings accepted = accepted_encodings(tflite::dialect(), definition.kind);
    if (accepted != 0) all[definition.tflite.builtin] = {accepted, definition.tflite.limits};
  }
  for (const tflite::ExpansionDef& row : tflite::expansion_table()) {
    Support& support = all[row.name.builtin];
    support.encodings |= row.encodings;
    support.is_hybrid = row.takes_hybrid;
    if (!row.name.limits.empty()) support.limits = row.name.limits;
  }
  return all;
}

}  // namespace

std::string operator_manual() {
  Supported in_onnx;
  for (const onnx::Translation& row : onnx::translation_table()) {
    in_onnx[row.name] = {
        static_cast<Encodings>(accepted_encodings(onnx::dialect(), row.becomes) & row.encodings),
        row.limits};
  }
  return fmt::format("{}\n## TFLite\n\n{}\n## ONNX\n\n{}", kIntroduction, table_of(in_tflite()),
                     table_of(in_onnx));
}

}  // namespace tilesim
