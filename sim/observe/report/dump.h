#pragma once

#include <map>
#include <set>

#include "isa/program/program.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// "tensor_<id>.npy", with the id percent-encoded outside A-Za-z0-9_.-
std::string dump_file_name(std::string_view id);
bool is_dump_file_name(const std::string& name);

/// All that a program declares but the inputs, each once.
std::vector<const TensorDecl*> dumped_declarations(const Program& program);

struct DumpedTensor {
  const TensorDecl* declared;
  Array values;

  [[nodiscard]] std::string file_name() const { return dump_file_name(declared->id); }
};

/// Keeps a copy of every declared tensor but the inputs, by repeating the writes that store it. So
/// it also has those whose room is reused, those that never leave the chip, and those that are
/// never whole.
class TensorRecorder : public Listener {
 public:
  TensorRecorder(const Program& program, ByteView initial_memory, uint8_t scratchpad_fill);

  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override;
  [[nodiscard]] std::vector<DumpedTensor> tensors() const;

 private:
  struct Copy {
    const TensorDecl* declared;
    AddressRange range;
    Bytes bytes;

    /// Takes as much of `run` as lies in its range.
    void write(Address at, ByteView run);
  };

  void write_part(const PartDecl& part, const Tile& tile, ByteView elements);

  std::vector<Copy> copies_;
  std::vector<std::vector<size_t>> copies_by_writer_;
  std::map<size_t, std::vector<size_t>> copies_by_transient_;
  /// By word, as they are for the instruction's next execution.
  std::map<int64_t, PartDecl> parts_;
};

/// Each file's tensor, operator and quantization.
std::string dump_index(const Program& program);
/// None if the index is damaged.
std::set<std::string> files_in_dump_index(std::string_view index);

}  // namespace tilesim
