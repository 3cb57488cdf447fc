#pragma once

#include <cstdlib>
#include <memory>

#include "isa/program/lent_constants.h"
#include "isa/program/program.h"

namespace tilesim {

/// A program's external memory, with its constants, blocks and inputs in place. The program must
/// outlive it.
class MemoryImage {
 public:
  /// `inputs` has the dense elements of each of the program's inputs. The image lies in `room`, if
  /// the caller lends it the program's `memory_bytes` there.
  MemoryImage(const Program& program, std::span<const ByteView> inputs, uint8_t* room = nullptr);

  /// For a run without values: its bytes have a size, and no pointer.
  static MemoryImage for_timing(const Program& program);

  /// These two make it as new for another run, if all that was written lies within `range`.
  void restore(const Program& program, AddressRange range);
  void put_inputs(const Program& program, std::span<const ByteView> inputs);

  /// These two carry state from one run to the next. With no `values`, the initial ones stay.
  [[nodiscard]] std::vector<Bytes> variables(const Program& program) const;
  void put_variables(const Program& program, std::span<const Bytes> values);

  /// All of it, which copies in what is lent.
  [[nodiscard]] ByteSpan bytes() const;
  /// For one who consults `lent` before each access.
  [[nodiscard]] ByteSpan own_bytes() const { return bytes_; }
  LentConstants& lent() { return lent_; }
  [[nodiscard]] Array read(const TensorDecl& tensor) const;

 private:
  MemoryImage() = default;

  void put(Address address, ByteView bytes, AddressRange within);

  struct Free {
    void operator()(uint8_t* bytes) const { std::free(bytes); }
  };

  std::unique_ptr<uint8_t, Free> own_;
  ByteSpan bytes_;
  mutable LentConstants lent_;
};

}  // namespace tilesim
