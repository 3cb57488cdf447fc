#pragma once

// The kinds of file that tilesim writes, and how an earlier one of each is recognised.

#include <optional>
#include <string>

namespace tilesim {

struct ResultKind {
  std::string_view name;
  /// What the start of such a file holds, white space aside. Without one, no file is of this kind.
  std::optional<std::string_view> mark;
  /// How many bytes that start has.
  size_t start = 128;
};

bool is_of_kind(const std::string& path, const ResultKind& kind);

namespace result {

inline constexpr ResultKind kArray{"a NumPy array", "\x93NUMPY", 6};
inline constexpr ResultKind kProgram{"a compiled program", "TSPG", 8};
inline constexpr ResultKind kDisassembly{"a disassembly", ".format1.machineclock_mhz="};
inline constexpr ResultKind kListing{"a listing of Vela's commands", "#AprogramofVela'sforthe"};
inline constexpr ResultKind kKernel{"a kernel that `op` saved", R"(],id="x")", 1 << 20};
inline constexpr ResultKind kSettings{"a settings file that tilesim wrote", "format=1#Turnscycles"};
inline constexpr ResultKind kReport{"a report", R"({"schema":1,"cycles":)"};
inline constexpr ResultKind kOpResult{"a result of `op`", R"({"schema":1,"format":)"};
inline constexpr ResultKind kTraffic{"a result of `traffic`", R"({"schema":1,"streams":)"};
inline constexpr ResultKind kCalibration{"a result of `calibrate`", R"({"schema":1,"fitted":)"};
inline constexpr ResultKind kDumpIndex{"a dump's index", R"({"schema":1,"tensors":)"};
inline constexpr ResultKind kRunList{"a list of runs", "output_row,", 14};
inline constexpr ResultKind kLog{"an instruction log", "#wordlinequeue"};
inline constexpr ResultKind kProfile{"a profile", "linewordexecuted"};
inline constexpr ResultKind kChromeTrace{"a trace", R"("otherData":{"clock_mhz":)"};
inline constexpr ResultKind kWaveform{"a trace", "$versiontilesim"};
inline constexpr ResultKind kPage{"a page of tilesim's", R"(href="data:,"><title>)", 512};
inline constexpr ResultKind kVectors{"a list of golden vectors", R"({"schema":1,"code_words":)"};
inline constexpr ResultKind kChecks{"a result of `check`", R"({"schema":1,"checks":)"};
inline constexpr ResultKind kJunit{"a result of `check`", R"(<testsuitesname="tilesimcheck")"};

/// For a file that does not show what it is. The caller has read it, or an index that lists it.
constexpr ResultKind known_as(std::string_view name, bool it_is) {
  return {name, it_is ? std::optional<std::string_view>("") : std::nullopt};
}
inline constexpr ResultKind kKnown = known_as("", true);

}  // namespace result
}  // namespace tilesim
