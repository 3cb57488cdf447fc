#pragma once

#include <cstdlib>
#include <memory>

#include "isa/program/program.h"

namespace tilesim {

/// A program's external memory, with its constants, blocks and inputs in place.
class MemoryImage {
 public:
  /// `inputs` has the dense elements of each of the program's inputs.
  MemoryImage(const Program& program, std::span<const ByteView> inputs);

  [[nodiscard]] ByteSpan bytes() const { return {bytes_.get(), size_}; }
  [[nodiscard]] Array read(const TensorDecl& tensor) const;

 private:
  struct Free {
    void operator()(uint8_t* bytes) const { std::free(bytes); }
  };

  size_t size_;
  std::unique_ptr<uint8_t, Free> bytes_;
};

}  // namespace tilesim
