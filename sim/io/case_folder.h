#pragma once

// How to recognise the folder of a test case, whose answers no result may replace.

#include <filesystem>
#include <optional>
#include <string>

namespace tilesim {

inline constexpr std::string_view kCaseFile = "case.json";

bool has_case_file(const std::filesystem::path& folder);

/// The one model in the folder above, if this one has ONNX's test data.
std::optional<std::string> onnx_test_model(const std::filesystem::path& folder);

/// Whether it has case.json, or is one of ONNX's test_data_set_N folders beside a model.
bool is_case(const std::string& folder);

/// Whether it has what a case has, but no case.json by exactly that name.
bool looks_like_a_case(const std::string& folder);

}  // namespace tilesim
