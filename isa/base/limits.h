#pragma once

// How much tilesim takes on. docs/commands.md lists the same.

#include <cstddef>
#include <cstdint>

namespace tilesim {

/// FlatBuffers and Protobuf cannot address more.
inline constexpr int64_t kMaxFileBytes = INT32_MAX;
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 30;
/// An address in an instruction has 32 bits, and lies within one segment of external memory.
inline constexpr int64_t kSegmentBytes = int64_t{1} << 32;
inline constexpr int64_t kMaxMemoryBytes = 256 * kSegmentBytes;
/// Of one tensor of weights in a file that is mapped, or that a workload only describes.
inline constexpr int64_t kMaxWeightBytes = kSegmentBytes;
inline constexpr int64_t kMaxCores = 64;
inline constexpr size_t kMaxRank = 6;
/// Of a model's file, where one quantized ONNX operator is about four.
inline constexpr size_t kMaxNodes = 200'000;
/// How often a model may run the body of a loop, a branch or a function, since each is inlined.
inline constexpr int64_t kMaxInlinedCalls = 20'000;
/// Of expressions and macros in assembly, of JSON, of subgraphs, and of settings files that extend
/// each other.
inline constexpr int kMaxNesting = 64;
/// That the macros, repetitions and included files of one assembly text may add to it.
inline constexpr int64_t kMaxExpandedTokens = 10'000'000;
/// That one compiled model may execute, apart from its waits and its scalar instructions.
inline constexpr int64_t kMaxTileInstructions = 10'000'000;
/// Strides of zero let a small range stand for a huge tile, so its elements have a limit too.
inline constexpr int64_t kMaxTileElements = int64_t{1} << 28;

/// These two end a run that was given no limit.
inline constexpr int64_t kDefaultInstructionLimit = 20'000'000;
inline constexpr int64_t kDefaultCycleLimit = 1'000'000'000'000;
/// SystemC's time has 64 bits.
inline constexpr int64_t kMaxCycleLimit = 1'000'000'000'000'000;

}  // namespace tilesim
