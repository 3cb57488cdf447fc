#include "compiler/schedule/expression_cost.h"

#include <bit>

#include "compiler/schedule/estimate.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

using Place = ExpressionBody::Place;

constexpr size_t kInstructionAxes = 3;

uint32_t bits_of(const Dims& loops) {
  uint32_t bits = 0;
  for (const int64_t loop : loops) bits |= 1U << loop;
  return bits;
}

bool has(uint64_t bits, size_t index) { return index < 64 && ((bits >> index) & 1) != 0; }

}  // namespace

ExpressionCost::ExpressionCost(const LoopNest& nest, const ExpressionBody& body,
                               const Settings& settings)
    : nest_(nest), settings_(settings), follows_(nest.operands()) {
  for (size_t i = 0; i < nest.operands(); ++i) {
    for (const AffineIndex& index : nest.operand(i).map) {
      for (const AffineIndex::Term term : index.terms) follows_[i] |= 1U << term.loop;
    }
  }
  std::vector<const ParameterBlock*> blocks;
  for (const ExpressionBody::Operation& operation : body.operations) {
    Kind kind = kind_of(operation);
    const auto known = std::ranges::find(kinds_, kind, &std::pair<Kind, int64_t>::first);
    ++(known != kinds_.end() ? *known : kinds_.emplace_back(std::move(kind), 0)).second;
    const std::optional<ParameterBlock>& block = operation.primitive.block;
    const auto is_same = [&](const ParameterBlock* other) {
      return std::ranges::equal(other->bytes(), block->bytes());
    };
    if (block && std::ranges::none_of(blocks, is_same)) blocks.push_back(&*block);
  }
  blocks_ = std::ssize(blocks);
  if (!body.reduction) return;
  const ExpressionBody::Reference source = body.reduction->sources[0];
  reduction_ = kind_of({body.reduction->primitive, source, {source}});
}

uint32_t ExpressionCost::loops_of(ExpressionBody::Reference value) const {
  if (value.place == Place::number) return 0;
  if (value.place == Place::local) return bits_of(nest_.locals[value.position].loops);
  return follows_[value.position + (value.place == Place::output ? nest_.inputs.size() : 0)];
}

ExpressionCost::Kind ExpressionCost::kind_of(const ExpressionBody::Operation& operation) const {
  const Instruction& instruction = operation.primitive.instruction;
  Kind kind{operation.result.type, step_cycles(instruction, settings_.vector),
            instruction.opcode == Opcode::vlookup, loops_of(operation.result)};
  const auto add = [&](ExpressionBody::Reference value) {
    kind.type = wider(kind.type, value.type);
    if (loops_of(value) != kind.loops && loops_of(value) != 0)
      kind.followed.push_back(loops_of(value));
    const size_t operand =
        value.position + (value.place == Place::output ? nest_.inputs.size() : 0);
    if ((value.place == Place::input || value.place == Place::output) && operand < 64)
      kind.operands |= uint64_t{1} << operand;
  };
  add(operation.result);
  std::ranges::for_each(operation.sources, add);
  if (operation.sources.size() < 2 || kind.step_cycles > 1 || kind.loops == 0) return kind;

  // Sources that move through the banks at one rate are kept apart. Others pass each other.
  const auto bytes_per_step = [&](ExpressionBody::Reference value) {
    const bool moves = has(loops_of(value), std::bit_width(kind.loops) - 1);
    return moves ? settings_.vector.lanes * size_of(value.type) / size_of(kind.type) : 0;
  };
  const int64_t first = bytes_per_step(operation.sources[0]);
  const int64_t second = bytes_per_step(operation.sources[1]);
  const auto lines = [&](int64_t bytes) {
    return std::max<int64_t>(ceil_div(bytes, settings_.scratchpad.alignment), 1);
  };
  if (first != second) {
    kind.conflicts =
        std::min(ratio(std::max(lines(first), lines(second)), settings_.scratchpad.banks), 1.0);
  }
  return kind;
}

uint32_t ExpressionCost::breaks_in(size_t operand, const Dims& size, OperandPlaces places) const {
  const BufferView& view = nest_.operand(operand).view;
  const bool resident = has(places.resident, operand);
  uint32_t breaks = 0;
  bool broken = false;
  std::optional<size_t> inner;
  for (size_t loop = size.size(); loop-- > 0;) {
    if (!has(follows_[operand], loop)) continue;
    if (inner && !resident && places.box == nullptr) {
      broken |= view.strides[loop] < view.strides[*inner];
    } else if (inner) {
      broken |= view.strides[loop] != view.strides[*inner] * nest_.extents[*inner] ||
                size[*inner] < (resident ? nest_.extents : *places.box)[*inner];
    }
    if (size[loop] > 1 && std::exchange(broken, false)) breaks |= 1U << loop;
    if (!inner && !resident && places.box == nullptr) {
      broken =
          size[loop] > 1 && size[loop] * size_of(view.type) % settings_.scratchpad.alignment != 0;
    }
    inner = loop;
  }
  return breaks;
}

ExpressionCost::Rows ExpressionCost::rows_of(const Kind& kind, uint32_t loops, const Dims& size,
                                             OperandPlaces places) const {
  uint32_t breaks = 0;
  for (uint64_t left = size.size() > 1 ? kind.operands : 0; left != 0; left &= left - 1) {
    breaks |= breaks_in(std::countr_zero(left), size, places);
  }
  Rows rows;
  size_t axes = 0;
  size_t inner = 0;
  for (size_t loop = size.size(); loop-- > 0;) {
    if (!has(loops, loop) || size[loop] == 1) continue;
    const auto differs = [&](uint32_t followed) {
      return has(followed, loop) != has(followed, inner);
    };
    if (axes == 0 || has(breaks, loop) || std::ranges::any_of(kind.followed, differs)) ++axes;
    (axes == 1 ? rows.length : rows.count) *= size[loop];
    if (axes > kInstructionAxes) rows.instructions *= size[loop];
    inner = loop;
  }
  return rows;
}

Cycles ExpressionCost::steps(const Kind& kind, Rows rows) const {
  const Dims shape = {rows.count, rows.length};
  const Cycles lanes =
      vector_pace(rows.length, kind.type, kind.step_cycles, settings_).time_for(shape);
  if (!kind.looks_up) return lanes + scaled(lanes, kind.conflicts);
  return std::max(lanes, Pace{settings_.vector.lookups_per_cycle}.time_for(shape));
}

/// The lanes lie along the reduced axis if that is innermost, and otherwise along the results.
Cycles ExpressionCost::reduce(const Dims& size, OperandPlaces places) const {
  const Kind& kind = reduction_.value();
  const uint32_t reduced = bits_of(nest_.reduction);
  const Rows window = rows_of(kind, reduced, size, places);
  const Rows results = rows_of(kind, ~reduced, size, places);
  const int64_t outputs = results.length * results.count;
  const DataType type = nest_.is_split(size) ? DataType::int32 : nest_.outputs[0].view.type;
  const Cycles rest = settings_.vector.startup * results.instructions +
                      steps({type, settings_.vector.simple_cycles}, results);
  if (!has(reduced, size.size() - 1) || size.back() == 1) {
    return rest + steps(kind, results) * (window.length * window.count);
  }
  const int64_t lanes =
      std::clamp<int64_t>(settings_.vector.lanes / size_of(kind.type), 1, window.length);
  const int64_t joins =
      settings_.vector.reduce_tree ? std::bit_width<uint64_t>(lanes - 1) : lanes - 1;
  return rest + (steps(kind, window) + Cycles(joins * kind.step_cycles)) * outputs;
}

Cycles ExpressionCost::compute(const Dims& size, OperandPlaces places) const {
  Cycles cycles = reduction_ ? reduce(size, places) : Cycles();
  for (const auto& [kind, count] : kinds_) {
    const Rows rows = rows_of(kind, kind.loops, size, places);
    cycles += (settings_.vector.startup * rows.instructions + steps(kind, rows)) * count;
  }
  return cycles;
}

}  // namespace tilesim
