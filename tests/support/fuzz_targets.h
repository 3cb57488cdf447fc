#pragma once

// What `scripts/fuzz` feeds with arbitrary bytes. Each target takes them as far as a command would.

#include "isa/base/bytes.h"

namespace tilesim::test {

enum class Outcome : uint8_t { refused, faulted, accepted };

/// `target` is assembly, program, npy, settings, tflite, onnx, words, payload, weights, vela,
/// workload or safetensors. Any exception is a bug.
Outcome feed(std::string_view target, ByteView bytes);

}  // namespace tilesim::test
