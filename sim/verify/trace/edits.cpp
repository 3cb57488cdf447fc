#include "sim/verify/trace/edits.h"

#include <ranges>
#include <set>

#include "isa/assembly/instruction_text.h"
#include "isa/assembly/regions.h"
#include "isa/program/builder.h"
#include "sim/verify/trace/block_edits.h"

namespace tilesim::trace {
namespace {

using Pool = std::set<int64_t>;

/// A long program has many values, of which the nearest are the likeliest.
std::vector<int64_t> nearest(const Pool& pool, int64_t value) {
  constexpr size_t kMost = 48;
  std::vector<int64_t> values(pool.begin(), pool.end());
  std::ranges::stable_sort(values, {}, [&](int64_t other) { return std::abs(other - value); });
  values.resize(std::min(values.size(), kMost));
  return values;
}

Pool neighbours_of(int64_t value) {
  return {value - 1, value + 1, value - 2, value + 2, value * 2, value / 2};
}

bool are_equal(const Field& field, const Instruction& one, const Instruction& other) {
  for (int i = 0; i < field.count; ++i) {
    if (field.get(one, i) != field.get(other, i)) return false;
  }
  return true;
}

/// The numbers that the program and its declarations have, by their meaning.
struct Pools {
  Pool sizes;
  Pool strides;
  /// From one tile to the next.
  Pool advances;
  Pool counts;
  Pool registers{0};
  Pool param_registers{0};
  Pool types;
  /// In each space.
  std::array<Pool, 2> offsets;

  void add(const Tile& tile) {
    types.insert(static_cast<int64_t>(tile.type));
    for (size_t axis = 0; axis < tile.rank(); ++axis) {
      sizes.insert(tile.shape[axis]);
      if (tile.shape[axis] == 1) continue;
      strides.insert(tile.strides[axis]);
      advances.insert({tile.strides[axis], tile.shape[axis] * tile.strides[axis]});
    }
  }
};

class Editor {
 public:
  Editor(const Program& program, const Code& code, std::span<const Step> steps)
      : program_(program),
        code_(code),
        declared_(declarations_of(program)),
        defaults_(program.settings) {
    for (const Step& step : steps) executed_.insert(step.word);
    for (const auto& [word, instruction] : code) collect(word, instruction);
    for (const TensorDecl& tensor : program.tensors) pools_.add(tensor.tile());
    for (const auto& [name, space, range] : declared_) {
      pools_.advances.insert({range.size(), range.size() / 2});
      pools_.offsets.at(static_cast<size_t>(space)).insert(range.begin.value);
    }
    Pool sizes = pools_.sizes;
    for (const TensorDecl& tensor : program.tensors) sizes.insert(tensor.type.shape.product());
    for (const int64_t whole : nearest(sizes, INT32_MAX)) {
      for (const int64_t part : nearest(sizes, 0)) {
        if (part < 1 || part >= whole) continue;
        pools_.counts.insert(
            {whole / part, ceil_div(whole, part), whole / part - 1, whole / part - 2});
        pools_.sizes.insert(whole % part);
        for (const int64_t stride : nearest(pools_.strides, 0)) products_.insert(part * stride);
      }
    }
  }

  void add_edits(int64_t word, std::vector<Edit>& edits) {
    word_ = word;
    edits_ = &edits;
    seen_.clear();
    copies_ = copies_from(program_, code_, word);
    const Instruction& instruction = code_.at(word);
    const InstructionDef& def = definition_of(instruction.opcode);
    if (instruction.is_ordering()) return;
    for (const Field* field : def.fields) {
      for (int i = 0; i < field->count; ++i) vary(*field, i);
    }
    for (const InstructionDef& other : instruction_table()) {
      if (&other == &def || other.fields != def.fields || other.unit != def.unit) continue;
      Code changed = copies_;
      for (auto& [copy, own] : changed) {
        if (own.opcode == def.opcode) own.opcode = other.opcode;
      }
      keep(kNeighbour, changed, fmt::format("{} in place of {}", other.mnemonic, def.mnemonic));
    }
  }

 private:
  void collect(int64_t word, const Instruction& instruction) {
    for (const Field* field : definition_of(instruction.opcode).fields) {
      const int64_t first = field->get(instruction, 0);
      if (field->syntax == Syntax::reg || field->syntax == Syntax::pointer)
        pools_.registers.insert(first);
      if (field->syntax == Syntax::param_reg) pools_.param_registers.insert(first);
      if (field == &field::imm) pools_.advances.insert(first);
      if (field->syntax != Syntax::pointer) continue;
      if (const std::optional<Tile> tile = assembly::tile_of(*field, instruction)) {
        pools_.offsets.at(static_cast<size_t>(tile->space)).insert(tile->address.value);
        if (executed_.contains(word)) pools_.add(*tile);
      }
    }
  }

  void vary(const Field& field, int index) {
    const Instruction& instruction = code_.at(word_);
    const int64_t value = field.get(instruction, index);
    const auto offer = [&](int rank, const Pool& pool) {
      for (const int64_t other : nearest(pool, value)) change(rank, field, index, other);
    };
    if (field.syntax == Syntax::reg || field.is_base(index)) {
      if (field.syntax == Syntax::reg || assembly::tile_of(field, instruction))
        offer(kUsedElsewhere, pools_.registers);
    } else if (field.syntax == Syntax::param_reg) {
      offer(kUsedElsewhere, pools_.param_registers);
    } else if (field.syntax == Syntax::pointer) {
      vary_address(field, offer);
    } else if (field.syntax == Syntax::strides) {
      vary_stride(field, index, offer);
    } else if (field.choices.data() == kDataTypeNames.data()) {
      offer(kUsedElsewhere, pools_.types);
    } else if (field.syntax == Syntax::choice) {
      for (int64_t other = 0; other <= field.bounds.max; ++other) offer(kUsedElsewhere, {other});
    } else if (&field == &field::imm || &field == &field::offset) {
      vary_immediate(value, offer);
    } else if (field.syntax != Syntax::target) {
      offer(kDeclared, {field.get(Instruction(), index)});
      if (field.syntax == Syntax::sizes) offer(kUsedElsewhere, pools_.sizes);
      offer(kNeighbour, neighbours_of(value));
    }
  }

  void vary_address(const Field& field, const auto& offer) {
    const std::optional<Tile> tile = assembly::tile_of(field, code_.at(word_));
    if (!tile) return;
    const int64_t address = tile->address.value;
    const Declaration* home = home_of(tile->space, tile->address);
    if (home != nullptr) offer(kDeclared, {home->range.begin.value});
    offer(kUsedElsewhere, pools_.offsets.at(static_cast<size_t>(tile->space)));
    Pool near{address - size_of(tile->type), address + size_of(tile->type)};
    for (const int64_t advance : nearest(pools_.advances, 0)) {
      near.insert({address - advance, address + advance});
      if (home != nullptr) near.insert(home->range.begin.value + advance);
    }
    offer(kNeighbour, near);
  }

  void vary_stride(const Field& field, int index, const auto& offer) {
    const Instruction& instruction = code_.at(word_);
    if (!matters(field, index, instruction)) return;
    offer(kDeclared, {field.get(defaults_.with_default_strides(instruction), index)});
    offer(kUsedElsewhere, {0});
    offer(kUsedElsewhere, pools_.strides);
    offer(kNeighbour, pools_.advances);
  }

  void vary_immediate(int64_t value, const auto& offer) {
    Pool backward;
    for (const int64_t advance : pools_.advances) backward.insert(-advance);
    offer(kUsedElsewhere, {0});
    for (const Pool* pool :
         {&pools_.advances, &pools_.counts, &pools_.offsets.front(), &pools_.offsets.back()})
      offer(kUsedElsewhere, *pool);
    for (const Pool& pool : {backward, products_, pools_.sizes, neighbours_of(value)})
      offer(kNeighbour, pool);
  }

  /// A stride on an axis of size 1 does not.
  static bool matters(const Field& field, int index, Instruction instruction) {
    const auto reach = [&](int64_t stride) {
      field.set(instruction, index, stride);
      const Footprint tiles = Step{.instruction = instruction}.footprint();
      int64_t bytes = tiles.write.extent().size();
      for (const Tile& tile : tiles.reads) bytes += tile.extent().size();
      return bytes;
    };
    return reach(0) != reach(1);
  }

  [[nodiscard]] const Declaration* home_of(Space space, Address address) const {
    const auto found = std::ranges::find_if(declared_, [&](const Declaration& one) {
      return one.space == space && one.range.begin <= address && address < one.range.end;
    });
    return found == declared_.end() ? nullptr : &*found;
  }

  /// Strides that had their defaults get those of the new shapes and types.
  [[nodiscard]] Instruction with_following_strides(const Instruction& old,
                                                   Instruction changed) const {
    const Instruction before = defaults_.with_default_strides(old);
    const Instruction after = defaults_.with_default_strides(changed);
    for (const Field* field : definition_of(old.opcode).fields) {
      if (field->syntax != Syntax::strides) continue;
      const auto had_default = [&](int i) {
        return field->get(old, i) == field->get(before, i) || !matters(*field, i, old);
      };
      if (!std::ranges::all_of(std::views::iota(0, field->count), had_default)) continue;
      for (int i = 0; i < field->count; ++i) field->set(changed, i, field->get(after, i));
    }
    return changed;
  }

  /// For the instruction's line, for this copy of it alone, and for all instructions like it, since
  /// people repeat a mistake.
  void change(int rank, const Field& field, int index, int64_t value) {
    const Instruction& old = code_.at(word_);
    if (value == field.get(old, index) || !field.bounds_at(index).contains(value) ||
        !seen_.emplace(&field, index, value).second) {
      return;
    }
    Code alike;
    for (auto other = code_.find(word_); other != code_.end() && alike.size() < kMostAlike;
         ++other) {
      if (other->second.opcode == old.opcode && are_equal(field, old, other->second))
        alike.insert(*other);
    }
    change_all(rank, copies_, field, index, value);
    if (copies_.size() > 1) change_all(rank + 1, {{word_, old}}, field, index, value);
    if (alike.size() > copies_.size()) change_all(rank + 1, alike, field, index, value);
  }

  /// The addresses of the others move by as much as that of the first.
  void change_all(int rank, Code code, const Field& field, int index, int64_t value) {
    const Instruction& old = code_.at(word_);
    const bool moves = field.syntax == Syntax::pointer && !field.is_base(index);
    for (auto& [word, instruction] : code) {
      const int64_t own =
          moves ? field.get(instruction, index) + value - field.get(old, index) : value;
      if (definition_of(instruction.opcode).has(field)) field.set(instruction, index, own);
    }
    const std::string text = fmt::format("{}={} in place of {}", field.name,
                                         value_text(field, code.at(word_)), value_text(field, old));
    Code following = code;
    const bool moves_strides =
        field.syntax == Syntax::sizes || field.choices.data() == kDataTypeNames.data();
    try {
      for (auto& [word, instruction] : following) {
        if (moves_strides) instruction = with_following_strides(code_.at(word), instruction);
      }
    } catch (const InputError&) {  // a tile that no memory holds
      return;
    }
    if (following != code) keep(rank, std::move(following), text);
    keep(rank, std::move(code), text);
  }

  void keep(int rank, Code code, std::string text) {
    try {
      for (const auto& [word, instruction] : code) check_instruction(instruction);
    } catch (const InputError&) {
      return;
    }
    edits_->push_back({rank, word_, std::move(text), std::move(code)});
  }

  /// As a person would write it.
  [[nodiscard]] std::string value_text(const Field& field, const Instruction& instruction) const {
    const std::optional<Tile> tile =
        field.syntax == Syntax::pointer ? assembly::tile_of(field, instruction) : std::nullopt;
    const Declaration* home = tile ? home_of(tile->space, tile->address) : nullptr;
    if (home != nullptr) {
      const int64_t offset = tile->address - home->range.begin;
      const int64_t base = field.get(instruction, 0);
      return fmt::format("{}{}{}", printable(home->name),
                         offset == 0 ? "" : fmt::format(" + {}", offset),
                         base == 0 ? "" : fmt::format(" + r{}", base));
    }
    const bool may_be_short = field.syntax == Syntax::strides || &field == &field::shape ||
                              &field == &field::src_shape || &field == &field::window;
    if (!may_be_short) return assembly::format_value(field, instruction);
    Dims values;
    for (int i = 0; i < field.count; ++i) {
      const int64_t value = field.get(instruction, i);
      const bool says_something =
          field.syntax == Syntax::strides ? matters(field, i, instruction) : value != 1;
      if (says_something || !values.empty() || i + 1 == field.count) values.push_back(value);
    }
    return bracketed(values);
  }

  static constexpr size_t kMostAlike = 16;

  const Program& program_;
  const Code& code_;
  std::vector<Declaration> declared_;
  ProgramBuilder defaults_;
  Pool executed_;
  Pools pools_;
  Pool products_;

  int64_t word_ = 0;
  Code copies_;
  std::vector<Edit>* edits_ = nullptr;
  std::set<std::tuple<const Field*, int, int64_t>> seen_;
};

}  // namespace

std::vector<Edit> edits_for(const Program& program, const Code& code, std::span<const Step> steps,
                            std::span<const int64_t> words, std::span<const TensorType> tensors) {
  std::vector<Edit> edits = block_edits(program, code, steps, words, tensors);
  Editor editor(program, code, steps);
  for (const int64_t word : words) editor.add_edits(word, edits);
  std::ranges::stable_sort(edits, {}, &Edit::rank);
  return edits;
}

std::vector<Declaration> declarations_of(const Program& program) {
  std::vector<Declaration> all;
  const auto add = [&](std::string_view name, Space space, Address address, int64_t bytes) {
    all.push_back({name, space, {address, address + bytes}});
  };
  for (const TensorDecl& tensor : program.tensors) {
    if (!tensor.transient) all.push_back({tensor.name, tensor.space, tensor.tile().extent()});
  }
  for (const BufferDecl& one : program.buffers) add(one.name, one.space, one.address, one.bytes);
  for (const ConstantDecl& one : program.constants)
    add(one.name, Space::memory, one.address, std::ssize(one.bytes));
  for (const BlockDecl& one : program.blocks)
    add(one.name, Space::memory, one.address, kParamRegisterBytes);
  return all;
}

}  // namespace tilesim::trace
