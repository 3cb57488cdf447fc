#pragma once

#include "isa/program/program.h"

namespace tilesim {

/// Makes a program, for the compiler, the assembler and any other generator. Whatever is illegal
/// throws an InputError at once. A declaration without an address goes after all that is already
/// in its memory.
class ProgramBuilder {
 public:
  enum class Label : size_t {};

  /// A register together with the address that it holds.
  struct Base {
    Register name;
    Address address;
  };

  /// The `op` of an operator that does not say what it is.
  static constexpr std::string_view kPlainOp = "KERNEL";

  explicit ProgramBuilder(const Settings& settings);

  [[nodiscard]] const Settings& settings() const { return program_.settings; }

  /// So many cores run the code. The program's machine gets that many, unless it has more.
  void set_cores(size_t cores);

  /// Makes room in a memory without declaring anything.
  Address reserve(Space space, int64_t bytes, std::optional<Address> at = {});
  Address add_constant(std::string name, SharedBytes bytes, std::optional<Address> at = {});
  Address add_block(std::string name, ParameterBlock block, std::optional<Address> at = {},
                    int64_t line = 0);
  Address add_buffer(std::string name, int64_t bytes, std::optional<Address> at = {},
                     std::optional<size_t> owner = {}, Space space = Space::scratchpad,
                     std::optional<size_t> core = {});
  /// Ignores `tensor.address`. Empty strides become dense in memory and padded in the scratchpad.
  /// Returns where it lies.
  Tile add_tensor(TensorDecl tensor, std::optional<Address> at = {});
  void make_last_constant_state() { program_.variables.push_back(program_.constants.size() - 1); }
  ModelCut& cut() { return program_.cut; }
  void add_open_size(OpenSize size) { program_.open_sizes.push_back(std::move(size)); }
  void add_alias(std::string name, std::string of);
  /// For the next instruction. The program keeps it only if that declaration overlaps another.
  void name_operand(std::string operand, std::string name);
  /// For the next instruction. Ignores `part.word`.
  void add_part(PartDecl part);
  void add_group(const GroupDecl& group) { program_.groups.push_back(group); }

  /// The code that follows belongs to the new operator. Code before any belongs to one named main.
  size_t add_operator(std::string name, std::string op);
  size_t add_main_operator() { return add_operator("main", std::string(kPlainOp)); }
  void resume_operator(size_t index);
  void set_source(std::string file) { program_.source = std::move(file); }
  void set_line(int64_t line, std::string expansion = "") {
    line_ = line;
    expansion_ = std::move(expansion);
  }

  void emit(const Instruction& instruction);
  void emit_word(Word word);
  /// Emits a `segment` if the next instruction needs one for this address in memory, and returns
  /// the address that that instruction is to have.
  Address enter_segment(Address address);

  Label new_label();
  void bind(Label label);
  /// Emits a branch to a label, which may be bound later.
  void emit(const Instruction& branch, Label target);

  /// Loads `bytes` at `block`: by the near path if `base` reaches it, else by the far path through
  /// `spare`. The base register keeps its value either way.
  void load_parameters(ParamRegister into, Address block, int64_t bytes, Base base, Register spare);

  /// The instruction with all its strides set for whole tiles of its shape: padded in the
  /// scratchpad and dense in memory.
  [[nodiscard]] Instruction with_default_strides(Instruction instruction) const;

  Program finish() &&;

 private:
  void mark_next_word();

  Program program_;
  int64_t scratchpad_used_ = 0;
  size_t operator_ = 0;
  int64_t line_ = 0;
  std::string expansion_;
  std::vector<std::optional<int64_t>> labels_;
  std::vector<std::pair<size_t, Label>> branches_;
};

/// Addresses above 2^31 go into a register as negative numbers.
Instruction load_immediate(Register rd, int64_t value);

}  // namespace tilesim
