#pragma once

// The directives that declare tensors, buffers, blocks and constants.

#include "isa/assembly/assembler.h"
#include "isa/assembly/symbols.h"
#include "isa/program/builder.h"

namespace tilesim::assembly {

class Declarations {
 public:
  Declarations(ProgramBuilder& builder, Symbols& symbols, const AssemblerOptions& options)
      : builder_(builder), symbols_(symbols), options_(options) {}

  void constant(const Statement& statement);
  /// The names of the constants, apart from local ones.
  [[nodiscard]] const std::vector<std::string>& equates() const { return equates_; }
  void registers(const Statement& statement);
  void cores(const Statement& statement);
  void memory(const Statement& statement);
  void tensor(const Statement& statement, TensorRole role);
  void buffer(const Statement& statement);
  void open_size(const Statement& statement);
  void cut(const Statement& statement);
  void alias(const Statement& statement);
  void group(const Statement& statement);
  /// For the next instruction.
  void part(const Statement& statement);
  void block(const Statement& statement);
  size_t add_operator(const Statement& statement);
  /// `.data` together with the statements that give its bytes.
  void data(const Statement& statement, std::span<const Statement> contents);
  void data(const Statement& statement, Bytes bytes);

  static constexpr std::array<std::string_view, 4> kContents = {".values", ".scales", ".hex",
                                                                ".incbin"};

 private:
  /// A name without quotes also becomes a symbol for `value`.
  void define(Tokens name, int64_t value, std::optional<Region> region = {});
  [[nodiscard]] std::optional<Address> address(const Operands& operands) const;
  [[nodiscard]] std::optional<size_t> index_in(const Operands& operands,
                                               std::string_view key) const;
  [[nodiscard]] Quantization quantization(const Operands& operands) const;
  [[nodiscard]] std::optional<Dims> strides_in(const Operands& operands, size_t rank,
                                               Bounds bounds) const;
  /// At address 0.
  [[nodiscard]] Tile typed_tile(const Operands& operands, Space space) const;
  void append_contents(const Statement& statement, Bytes& bytes) const;

  ProgramBuilder& builder_;
  Symbols& symbols_;
  const AssemblerOptions& options_;
  std::vector<std::string> equates_;
};

}  // namespace tilesim::assembly
