#pragma once

// Which of TFLite's operators are imported. Most are named by the definition of an operator.

#include "compiler/ops/op_def.h"

namespace tilesim::tflite {

/// Those that have no definition, and are accepted only as arithmetic on shapes.
inline constexpr OpDef::TfliteName kFill{"FILL", 5};
inline constexpr OpDef::TfliteName kReduceProd{"REDUCE_PROD", 2};
inline constexpr OpDef::TfliteName kShape{"SHAPE", 1};
inline constexpr std::array kShapeArithmetic = {kFill, kReduceProd, kShape};

/// Null if no operator has that name in TFLite.
const OpDef* find_builtin(std::string_view name);

/// Empty for an operator that is not supported.
std::optional<int32_t> newest_version(std::string_view name);

}  // namespace tilesim::tflite
