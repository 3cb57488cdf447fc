#pragma once

// The shapes and strides that an instruction takes from the declarations which it names. A view is
// the tile of a typed name, or the part of it that an index picks.

#include "isa/assembly/regions.h"

namespace tilesim::assembly {

/// An instruction that gives its shape, and names neither a typed buffer nor an indexed part, takes
/// nothing.
class Views {
 public:
  Views(const InstructionDef& def, const Operands& operands, const Symbols& symbols);

  /// Whether a required operand may be left out.
  [[nodiscard]] bool may_give(const Field& field) const;
  void give_shapes(Instruction& instruction);
  /// In place of the default strides, which the instruction must have.
  void give_strides(Instruction& instruction) const;

 private:
  struct View {
    const Field* address;
    Token name;
    Tile tile;
    bool is_whole;
  };

  [[nodiscard]] const View* view_of(const Field& address) const;
  [[nodiscard]] bool is_given(const Field& field) const {
    return operands_.find(field.name).has_value();
  }
  void set_shape(Instruction& instruction, const Field& field, const View* from,
                 const Dims& shape) const;
  void give_elementwise_shapes(Instruction& instruction);
  void give_reduction_shapes(Instruction& instruction);
  void give_matrix_shapes(Instruction& instruction);
  void check_type(const View& view, DataType used, const Field& strides) const;
  void give_strides(const View& view, Instruction& instruction) const;
  /// Empty if a tensor does not hold the shape, which then keeps the default strides.
  [[nodiscard]] std::optional<Dims> strides_for(const View& view, const Dims& shape,
                                                const Field& strides) const;

  const InstructionDef& def_;
  const Operands& operands_;
  std::vector<View> views_;
};

}  // namespace tilesim::assembly
