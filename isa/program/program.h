#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/base/shared_bytes.h"
#include "isa/encoding/codec.h"
#include "isa/program/model_cut.h"
#include "isa/program/open_size.h"
#include "isa/types/tensor.h"

namespace tilesim {

/// A row of the report. Every instruction belongs to one.
struct OperatorDecl {
  std::string name;
  std::string op;
};

/// Operators that the compiler has scheduled as one: a single one, or several that are fused.
struct GroupDecl {
  size_t first = 0;
  size_t last = 0;
  /// What it would move with a scratchpad of any size: the constants and inputs that it is the
  /// first to read, and the outputs that it writes.
  int64_t least_bytes = 0;
  /// The most that is in use while it runs.
  int64_t scratchpad_bytes = 0;
  int64_t memory_bytes = 0;

  friend bool operator==(const GroupDecl&, const GroupDecl&) = default;
};

enum class TensorRole : uint8_t { input, output, internal };
inline constexpr std::array<std::string_view, 3> kTensorRoleNames = {"input", "output", "tensor"};

struct TensorDecl {
  std::string name;
  /// What the source format calls it, which names its file in a dump.
  std::string id;
  TensorRole role = TensorRole::internal;
  TensorType type;
  Space space = Space::memory;
  Address address;
  Dims strides;
  /// The operator whose result it is.
  std::optional<size_t> producer;
  /// The operator whose instructions store its bytes. For a view of another tensor that is not
  /// the producer; with none, any instruction may.
  std::optional<size_t> writer;
  /// For an input that decided a shape: the value that the program was compiled with.
  std::optional<Bytes> fixed;
  /// For an input of indices: the values that are valid, which made-up data keeps to.
  std::optional<Bounds> range;
  /// If the operators from this one to `writer` each store some of its bytes.
  std::optional<size_t> first_writer;
  /// A transient is a buffer that is never whole, since a fused group or several cores make and use
  /// it part by part. With this number of one, `address` counts from its start and `space` means
  /// nothing.
  std::optional<size_t> transient;

  [[nodiscard]] Tile tile() const { return {space, address, type.element, type.shape, strides}; }
  [[nodiscard]] bool lies_in(Space where) const { return space == where && !transient; }
};

/// The `width` bytes from `low` on, in each run of `span` bytes of a buffer, packed together.
struct Share {
  int64_t low;
  int64_t width;
  int64_t span;

  [[nodiscard]] int64_t in_whole(int64_t offset) const {
    return offset / width * span + low + offset % width;
  }

  friend bool operator==(Share, Share) = default;
};

/// Which bytes of a transient an instruction writes, so that a dump can put its tensors together.
struct PartDecl {
  int64_t word = 0;
  size_t transient = 0;
  /// The memory that it writes holds these bytes of the transient one after another, from `slot`
  /// on.
  Tile bytes;
  Address slot;
  /// How far each of the two has moved whenever the instruction runs again.
  int64_t advance = 0;
  int64_t slot_advance = 0;
  /// If a core makes only a share of the transient, `bytes` counts within that.
  std::optional<Share> share;

  friend bool operator==(const PartDecl&, const PartDecl&) = default;
};

/// Room to work in.
struct BufferDecl {
  std::string name;
  Address address;
  int64_t bytes = 0;
  std::optional<size_t> owner;
  Space space = Space::scratchpad;
  /// Without it, every core has the buffer.
  std::optional<size_t> core;
};

/// Two declarations that share bytes on purpose, by their names. An output that does so with an
/// input is state: in a sequence of runs, it is that input of the next.
struct AliasDecl {
  std::string name;
  std::string of;
};

/// The declaration that an instruction's operand lies in. Where several overlap, its address alone
/// does not tell.
struct OperandDecl {
  int64_t word = 0;
  std::string operand;
  std::string name;
};

struct ConstantDecl {
  std::string name;
  Address address;
  /// If they are absent, the program can only be timed.
  SharedBytes bytes;
};

struct BlockDecl {
  std::string name;
  Address address;
  ParameterBlock block;
  /// Of the text that declares it. A program's file does not keep it.
  int64_t line = 0;
};

/// A value for each word of the code, stored where it changes. It is 0 before the first change.
class CodeMap {
 public:
  struct Change {
    int64_t word;
    int64_t value;
  };

  /// Calls come in ascending order of `word`.
  void set_from(int64_t word, int64_t value);
  [[nodiscard]] int64_t at(int64_t word) const;
  [[nodiscard]] std::span<const Change> changes() const { return changes_; }

 private:
  std::vector<Change> changes_;
};

struct Offload;

/// All that the machine and the host need in order to run something and to report on it.
struct Program {
  Settings settings = default_settings();
  /// So many cores run the code, each from word 0.
  size_t cores = 1;
  std::vector<Word> code;
  /// The size of external memory. Constants and blocks are put there; the rest starts as zero.
  int64_t memory_bytes = 0;
  std::vector<ConstantDecl> constants;
  /// The positions of the constants that are state, in rising order. In a sequence of runs, each
  /// keeps what the run before has left in it.
  std::vector<size_t> variables;
  std::vector<BlockDecl> blocks;
  std::vector<TensorDecl> tensors;
  std::vector<BufferDecl> buffers;
  std::vector<AliasDecl> aliases;
  /// Of the model that it was compiled from, for the report.
  std::vector<OpenSize> open_sizes;
  ModelCut cut;
  std::vector<OperandDecl> operands;  // in the order of the code
  std::vector<PartDecl> parts;        // the same
  std::vector<OperatorDecl> operators;
  std::vector<GroupDecl> groups;  // in the order of the operators
  CodeMap operator_at;
  std::string source;
  CodeMap line_at;  // 0 where there is no source line
  /// The ways by which macros, repetitions and included files have led to instructions, as text.
  std::vector<std::string> expansions;
  CodeMap expansion_at;  // counts them from 1
  /// Of the assembly text that it has just been made from, which its file does not keep: the main
  /// file, and the names of its `.equ` lines.
  std::shared_ptr<const std::string> text;
  std::vector<std::string> equates;
  /// What Vela has compiled takes the place of `code`. `operators` then lists the NPU's alone.
  std::shared_ptr<const Offload> offload;

  [[nodiscard]] std::vector<const TensorDecl*> tensors_with(TensorRole role) const;
  /// An input and the output that continues it, by their positions.
  struct State {
    size_t input;
    size_t output;
  };
  [[nodiscard]] std::vector<State> states() const;

  [[nodiscard]] bool is_variable(size_t constant) const {
    return std::ranges::binary_search(variables, constant);
  }
  /// Empty for a word that comes straight from its line.
  [[nodiscard]] std::string_view expansion_of(int64_t word) const;
  /// "abs.s:8" with its expansion, or nothing if the word has no line.
  [[nodiscard]] std::string place_of(int64_t word) const;

  /// Whether no constant is absent.
  [[nodiscard]] bool has_values() const;

  /// Off chip, the most that a group needs. On chip, or without groups, all that is declared.
  [[nodiscard]] int64_t peak_bytes(Space space) const;
};

}  // namespace tilesim
