#include "sim/verify/trace/steps.h"

#include "isa/base/interrupt.h"
#include "isa/semantics/scalar.h"
#include "isa/semantics/transfer.h"
#include "models/interfaces/events.h"
#include "models/interfaces/run_options.h"

namespace tilesim::trace {
namespace {

class Walk {
 public:
  Walk(const Code& code, size_t cores, int64_t limit, const std::function<bool(Step&)>& visit)
      : code_(code), left_(limit), visit_(visit) {
    for (size_t core = 0; core < cores; ++core) cores_.push_back({ScalarState(core)});
  }

  bool run() {
    for (int64_t before = -1; std::exchange(before, left_) != left_;) {
      for (size_t core = 0; core < cores_.size(); ++core) {
        if (!advance(core)) return false;
      }
    }
    return std::ranges::all_of(cores_, &Core::has_halted);
  }

 private:
  struct Core {
    ScalarState registers;
    int64_t word = 0;
    int64_t number = 0;
    bool has_halted = false;
  };

  /// Until the core halts or has to wait.
  bool advance(size_t index) {
    for (Core& core = cores_[index]; !core.has_halted; ++core.number) {
      leave_if_interrupted();
      const auto found = code_.find(core.word);
      if (found == code_.end()) return false;
      Step step{core.word, core.number, index, found->second};
      Instruction& instruction = step.instruction;
      const std::optional<int64_t> target = core.registers.execute(instruction);
      core.registers.resolve(instruction);
      if (instruction.names_core() && !passes(instruction, index)) return true;
      const InstructionDef& def = definition_of(instruction.opcode);
      if (--left_ < 0 || ((def.semantics || def.unit == Unit::params) && !visit_(step)))
        return false;
      core.word = target.value_or(core.word + encoding_of(def.opcode).words);
      core.has_halted = def.opcode == Opcode::halt;
    }
    return true;
  }

  bool passes(const Instruction& instruction, size_t core) {
    int64_t& count = counters_[DynamicInstruction{.core = core, .decoded = instruction}.counter()];
    if (instruction.waits() && count == 0) return false;
    count += instruction.waits() ? -1 : 1;
    return true;
  }

  const Code& code_;
  int64_t left_;
  const std::function<bool(Step&)>& visit_;
  std::vector<Core> cores_;
  std::map<SyncCounter, int64_t> counters_;
};

}  // namespace

Code code_of(const Program& program) {
  Code code;
  for (int64_t word = 0; word < std::ssize(program.code);) {
    const std::optional<Instruction> instruction =
        try_decode(std::span(program.code).subspan(word));
    if (instruction) code.emplace_hint(code.end(), word, *instruction);
    word += instruction ? encoding_of(instruction->opcode).words : 1;
  }
  return code;
}

std::pair<std::string, std::string> origin_of(const Program& program, int64_t word) {
  const std::string place = program.place_of(word);
  const size_t end = program.expansion_of(word).empty() ? std::string::npos : place.find(", in");
  return {place.substr(0, end), end == std::string::npos ? "" : place.substr(end + 2)};
}

Code copies_from(const Program& program, const Code& code, int64_t word) {
  constexpr size_t kMostCopies = 256;
  Code copies = {*code.find(word)};
  if (program.expansion_of(word).empty()) return copies;
  const std::string line = origin_of(program, word).first;
  for (auto other = code.upper_bound(word); other != code.end() && copies.size() < kMostCopies;
       ++other) {
    if (origin_of(program, other->first).first == line) copies.insert(*other);
  }
  return copies;
}

Footprint Step::footprint() const {
  if (!loads_block()) return definition_of(instruction.opcode).semantics->footprint(instruction);
  return {
      Tile::dense(Space::scratchpad, Address(0), DataType::uint8, {0}),
      {Tile::dense(Space::memory, instruction.src.offset, DataType::uint8, {instruction.bytes})}};
}

bool for_each_step(const Code& code, size_t cores, int64_t limit,
                   const std::function<bool(Step&)>& visit) {
  return Walk(code, cores, limit, visit).run();
}

Sandbox::Sandbox(const Program& program, std::span<const ByteView> inputs)
    : program_(program), memory_(program, inputs) {
  reset(inputs);
}

void Sandbox::reset(std::span<const ByteView> inputs) {
  for (const AddressRange range : std::exchange(written_, {})) memory_.restore(program_, range);
  memory_.put_inputs(program_, inputs);
  const RunOptions usual;
  cores_.resize(program_.cores, {memory_.bytes(), usual.kernels});
  for (InOrderCore& core : cores_) {
    core.scratchpad.assign(program_.settings.scratchpad.addressable(), usual.scratchpad_fill);
    core.blocks = {};
  }
}

bool Sandbox::is_safe(const Footprint& tiles) const {
  const auto fits = [&](const Tile& tile) {
    const int64_t size = tile.space == Space::memory ? program_.memory_bytes
                                                     : program_.settings.scratchpad.addressable();
    return tile.elements() == 0 ||
           (tile.elements() <= kMaxTileElements && tile.extent().within(size));
  };
  return fits(tiles.write) && std::ranges::all_of(tiles.reads, fits);
}

bool Sandbox::has_valid_block(const Step& step) const {
  const Instruction& instruction = step.instruction;
  const std::string_view name = definition_of(instruction.opcode).block;
  if (name.empty() || instruction.params == ParamRegister::none) return true;
  const BlockLayout& layout = block_layout(name);
  const ParameterBlock block(layout,
                             cores_[step.core].blocks.at(static_cast<size_t>(instruction.params)));
  return std::ranges::equal(
      layout.fields, block.values(),
      [](const BlockField& field, int32_t value) { return field.bounds.contains(value); });
}

void Sandbox::execute(Step& step, const Footprint& tiles) {
  InOrderCore& core = cores_[step.core];
  const bool stores = tiles.write.space == Space::memory;
  if (step.instruction.is_indexed()) {
    step.offsets =
        select_entries(stores ? tiles.write : tiles.reads[0], tiles.reads[1], core.scratchpad)
            .offsets;
  }
  if (stores) note_written(tiles.write.extent());
  core.execute(step.instruction);
}

void Sandbox::overwrite(Address address, ByteView bytes) {
  written_.push_back({address, address + std::ssize(bytes)});
  std::ranges::copy(bytes, &memory_.bytes()[address.value]);
}

void Sandbox::note_written(AddressRange range) {
  if (written_.empty()) written_.push_back(range);
  AddressRange& last = written_.back();
  last = {std::min(last.begin, range.begin), std::max(last.end, range.end)};
}

}  // namespace tilesim::trace
