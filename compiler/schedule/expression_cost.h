#pragma once

#include "compiler/kernel/module.h"

namespace tilesim {

/// Where a tile's operands lie, which decides how long its rows are.
struct OperandPlaces {
  /// A bit for each operand that is whole on chip.
  uint64_t resident = 0;
  /// The others lie densely in stripes of this box, or else in padded slots.
  const Dims* box = nullptr;
};

/// The vector unit's time for an expression, instruction by instruction.
class ExpressionCost {
 public:
  ExpressionCost(const LoopNest& nest, const ExpressionBody& body, const Settings& settings);

  [[nodiscard]] Cycles compute(const Dims& size, OperandPlaces places) const;
  /// How many different parameter blocks it reads.
  [[nodiscard]] int64_t blocks() const { return blocks_; }

 private:
  /// Instructions that cost the same. A set of loops has a bit for each.
  struct Kind {
    DataType type;  // the widest
    int64_t step_cycles;
    bool looks_up = false;
    uint32_t loops = 0;
    /// The sets of loops that its broadcast sources follow.
    std::vector<uint32_t> followed;
    uint64_t operands = 0;
    /// The share of its steps in which two sources meet in a bank.
    double conflicts = 0;

    friend bool operator==(const Kind&, const Kind&) = default;
  };
  /// A tile as an instruction sees it, once its dense axes are merged.
  struct Rows {
    int64_t length = 1;
    int64_t count = 1;
    int64_t instructions = 1;
  };

  [[nodiscard]] Kind kind_of(const ExpressionBody::Operation& operation) const;
  [[nodiscard]] uint32_t loops_of(ExpressionBody::Reference value) const;
  /// The loops whose steps do not continue the next one inside them, in this operand.
  [[nodiscard]] uint32_t breaks_in(size_t operand, const Dims& size, OperandPlaces places) const;
  [[nodiscard]] Rows rows_of(const Kind& kind, uint32_t loops, const Dims& size,
                             OperandPlaces places) const;
  [[nodiscard]] Cycles steps(const Kind& kind, Rows rows) const;
  [[nodiscard]] Cycles reduce(const Dims& size, OperandPlaces places) const;

  const LoopNest& nest_;
  const Settings& settings_;
  std::vector<uint32_t> follows_;                // by operand
  std::vector<std::pair<Kind, int64_t>> kinds_;  // with how many there are
  std::optional<Kind> reduction_;
  int64_t blocks_ = 0;
};

}  // namespace tilesim
