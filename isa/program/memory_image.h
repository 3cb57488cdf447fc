#pragma once

#include <cstdlib>
#include <memory>

#include "isa/program/program.h"

namespace tilesim {

/// A program's external memory, with its constants, blocks and inputs in place.
class MemoryImage {
 public:
  /// `inputs` has the dense elements of each of the program's inputs. The image lies in `room`, if
  /// the caller lends it the program's `memory_bytes` there.
  MemoryImage(const Program& program, std::span<const ByteView> inputs, uint8_t* room = nullptr);

  /// These two make it as new for another run, if all that was written lies within `range`.
  void restore(const Program& program, AddressRange range);
  void put_inputs(const Program& program, std::span<const ByteView> inputs);

  [[nodiscard]] ByteSpan bytes() const { return bytes_; }
  [[nodiscard]] Array read(const TensorDecl& tensor) const;

 private:
  void put_constants(const Program& program, AddressRange range);

  struct Free {
    void operator()(uint8_t* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<uint8_t, Free> own_;
  ByteSpan bytes_;
};

}  // namespace tilesim
