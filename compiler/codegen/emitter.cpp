// The machine's loops do not nest, and all their trips have the same waits. So a loop of the code
// becomes one of the machine where its waits and parameter loads repeat, with the loops inside it
// unrolled. The rest of it is peeled off, and there the loops inside get their turn.

#include "compiler/codegen/emitter.h"

#include "compiler/codegen/code_builder.h"
#include "compiler/codegen/ordering.h"
#include "compiler/codegen/parameter_registers.h"

namespace tilesim {
namespace {

// r1 and up move the addresses in a loop.
constexpr size_t kMovingRegisters = 28;
constexpr Register kCounter{29};

constexpr int64_t kLongestBody = 512;
constexpr int64_t kShortBody = 32;
constexpr int64_t kLoopOverhead = 5;  // instructions, about

/// About how many instructions a sequence takes if all its loops stay.
int64_t rolled_size(const CodeSequence& code) {
  int64_t size = 0;
  for (const CodeItem& item : code.items) {
    size += item.loop() != nullptr ? rolled_size(item.loop()->body) + kLoopOverhead : 1;
  }
  return size;
}

/// Whether a loop is worth unrolling the loops inside it for.
bool is_worth_a_machine_loop(const CodeLoop& loop) {
  const int64_t unrolled = loop.body.length;
  if (unrolled <= kShortBody) return true;
  return unrolled <= kLongestBody && unrolled <= loop.length / unrolled * rolled_size(loop.body);
}

/// Adds the advances in the loop at `depth` that are not zero, once each.
void collect_advances(const CodeSequence& code, size_t depth, std::vector<int64_t>& found) {
  for (const CodeItem& item : code.items) {
    if (item.loop() != nullptr) {
      collect_advances(item.loop()->body, depth, found);
      continue;
    }
    const Advances& advances = std::get<MachineInstruction>(item.content).advances[depth];
    for (const int64_t advance : std::span(advances).first(kPointers.size())) {
      if (advance != 0 && std::ranges::count(found, advance) == 0) found.push_back(advance);
    }
  }
}

/// A line of a section's listing, in which every loop is written out: a `wait`, a `signal`, a
/// `pload_near` for either kind of load, or `nop` in place of an instruction of the code.
struct Line {
  Opcode opcode = Opcode::nop;
  ParamRegister params = ParamRegister::none;
  Unit from = Unit::sequencer;
  Unit to = Unit::sequencer;
  uint32_t block = 0;
  uint32_t owner = 0;
  uint32_t core = 0;

  friend bool operator==(const Line&, const Line&) = default;
};

class SectionEmitter {
 public:
  SectionEmitter(ProgramBuilder& builder, ParameterRegisters& parameters)
      : builder_(builder), parameters_(parameters) {}

  /// `sync` begins with the section's own.
  void emit(const CodeSection& section, std::span<const SyncPoints> sync) && {
    const std::vector<ParameterUse> uses = parameters_.begin_section(section);
    for_each_executed(section.code,
                      [&](const MachineInstruction& one, std::span<const int64_t> /*trips*/) {
                        const size_t position = line_of_.size();
                        const size_t first = lines_.size();
                        add_lines(sync[position], uses[position]);
                        for (Line& line : std::span(lines_).subspan(first)) line.owner = one.owner;
                      });
    const int64_t end = line_of_.emplace_back(std::ssize(lines_));
    emit_sequence(section.code, 0, end);
    emit_lines(end);
  }

 private:
  struct MachineLoop {
    int64_t first;   // line
    int64_t period;  // in lines
    int64_t trips;
  };

  void add_lines(const SyncPoints& sync, const ParameterUse& use) {
    for (size_t other = 0; other < kUnitCount; ++other) {
      if (sync.waits[other])
        lines_.push_back({Opcode::wait, {}, static_cast<Unit>(other), sync.unit});
    }
    for (const auto& [core, unit, signals] : sync.remote) {
      if (!signals)
        lines_.push_back(
            {Opcode::wait_core, {}, unit, sync.unit, 0, 0, static_cast<uint32_t>(core)});
    }
    if (use.reloads) {
      lines_.push_back(
          {.opcode = Opcode::pload_near, .params = use.held_in, .block = *use.reloads});
    }
    line_of_.push_back(std::ssize(lines_));
    lines_.push_back({.params = use.held_in});
    for (size_t other = 0; other < kUnitCount; ++other) {
      if (sync.signals[other])
        lines_.push_back({Opcode::signal, {}, sync.unit, static_cast<Unit>(other)});
    }
    for (const auto& [core, unit, signals] : sync.remote) {
      if (signals)
        lines_.push_back(
            {Opcode::signal_core, {}, sync.unit, unit, 0, 0, static_cast<uint32_t>(core)});
    }
  }

  /// Past the last instruction, it is the end of the listing.
  [[nodiscard]] int64_t line_of(int64_t position) const {
    return line_of_[std::min(position, std::ssize(line_of_) - 1)];
  }

  // Each of the next three is told the position `at` which its code starts to execute. It emits the
  // instructions of that code from the next one up to line `end`.

  void emit_sequence(const CodeSequence& code, int64_t at, int64_t end) {
    for (const CodeItem& item : code.items) {
      if (line_of(next_) >= end) return;
      const int64_t start = std::exchange(at, at + item.length());
      if (at <= next_) continue;
      if (const CodeLoop* loop = item.loop()) {
        emit_loop(*loop, start, std::min(end, line_of(at)));
      } else {
        emit_instruction(std::get<MachineInstruction>(item.content));
      }
    }
  }

  void emit_loop(const CodeLoop& loop, int64_t at, int64_t end) {
    if (!open_depth_ && is_worth_a_machine_loop(loop)) {
      std::vector<int64_t> advances;
      collect_advances(loop.body, trips_.size(), advances);
      while (advances.size() <= kMovingRegisters) {
        const std::optional<MachineLoop> machine = regular_trips(loop.body.length, end);
        if (!machine) break;
        emit_unrolled(loop, at, machine->first);
        emit_machine_loop(*machine, advances, loop, at);
      }
    }
    emit_unrolled(loop, at, end);
  }

  void emit_unrolled(const CodeLoop& loop, int64_t at, int64_t end) {
    while (line_of(next_) < end) {
      const int64_t trip = trips_.emplace_back((next_ - at) / loop.body.length);
      emit_sequence(loop.body, at + trip * loop.body.length, end);
      trips_.pop_back();
    }
  }

  /// The next trips of `length` instructions that have the same lines. They may begin anywhere in
  /// the body.
  [[nodiscard]] std::optional<MachineLoop> regular_trips(int64_t length, int64_t end) const {
    for (int64_t position = next_; line_of(position + kFewestTrips * length - 1) < end;) {
      int64_t first = line_of(position);
      const int64_t period = line_of(position + length) - first;
      const auto repeats = [&](int64_t line) { return lines_[line] == lines_[line + period]; };
      int64_t last = first;
      while (last + period < end && repeats(last)) ++last;
      while (first > line_ && lines_[first - 1].opcode != Opcode::nop && repeats(first - 1))
        --first;
      const int64_t trips = (last - first) / period + 1;
      if (trips >= kFewestTrips) return MachineLoop{first, period, trips};
      for (++position; line_of(position) < last;) ++position;
    }
    return std::nullopt;
  }

  void emit_machine_loop(MachineLoop machine, std::span<const int64_t> advances,
                         const CodeLoop& loop, int64_t at) {
    emit_lines(machine.first);
    open_depth_ = trips_.size();
    advances_ = advances;
    for (const int64_t advance : advances) builder_.emit(load_immediate(register_for(advance), 0));
    builder_.emit(load_immediate(kCounter, machine.trips));
    const ProgramBuilder::Label top = builder_.new_label();
    builder_.bind(top);
    emit_unrolled(loop, at, machine.first + machine.period);
    emit_lines(machine.first + machine.period);
    for (const int64_t advance : advances) {
      const Register moving = register_for(advance);
      builder_.emit({.opcode = Opcode::addi, .rd = moving, .rs = moving, .imm = advance});
    }
    builder_.emit({.opcode = Opcode::loop, .rd = kCounter}, top);
    open_depth_.reset();
    next_ += (machine.trips - 1) * loop.body.length;
    line_ += (machine.trips - 1) * machine.period;
  }

  [[nodiscard]] Register register_for(int64_t advance) const {
    return static_cast<Register>(1 + std::ranges::find(advances_, advance) - advances_.begin());
  }

  void emit_instruction(const MachineInstruction& one) {
    emit_lines(line_of(next_++));
    Instruction instruction = one.in_trips(trips_);
    instruction.params = lines_[line_++].params;
    for (size_t i = 0; open_depth_ && i < kPointers.size(); ++i) {
      const int64_t advance = one.advances[*open_depth_][i];
      if (advance != 0) (instruction.*kPointers[i]).base = register_for(advance);
    }
    builder_.resume_operator(one.owner);
    for (Pointer* pointer : {&instruction.dst, &instruction.src}) {
      pointer->offset = builder_.enter_segment(pointer->offset);
    }
    if (std::optional<PartDecl> part = one.part_in_trips(trips_)) {
      if (open_depth_) {
        part->advance = one.advances[*open_depth_][kPartAdvance];
        part->slot_advance = one.advances[*open_depth_][kSlotAdvance];
      }
      part->slot = Address(part->slot.value % kSegmentBytes);
      builder_.add_part(*part);
    }
    builder_.emit(instruction);
  }

  /// There is no instruction of the code among them.
  void emit_lines(int64_t end) {
    for (; line_ < end; ++line_) {
      const Line& line = lines_[line_];
      builder_.resume_operator(line.owner);
      if (line.opcode == Opcode::pload_near) {
        parameters_.load(line.params, line.block);
      } else {
        builder_.emit({.opcode = line.opcode, .from = line.from, .to = line.to, .core = line.core});
      }
    }
  }

  ProgramBuilder& builder_;
  ParameterRegisters& parameters_;
  std::vector<Line> lines_;
  /// A position counts the instructions of the code as they execute.
  std::vector<int64_t> line_of_;
  // What is to be emitted next.
  int64_t next_ = 0;
  int64_t line_ = 0;
  std::vector<int64_t> trips_;  // of the loops around it
  /// Within a loop of the machine: which of those it is, and what its registers advance by.
  std::optional<size_t> open_depth_;
  std::span<const int64_t> advances_;
};

void emit_core(const SequentialCode& code, std::span<const SyncPoints> ordering,
               ProgramBuilder& builder, std::optional<int64_t> parameter_distance) {
  ParameterRegisters parameters(code, builder, parameter_distance);
  for (const CodeSection& section : code) {
    builder.resume_operator(section.first_owner);
    SectionEmitter(builder, parameters).emit(section, ordering);
    ordering = ordering.subspan(section.code.length);
  }
  builder.emit({.opcode = Opcode::halt});
}

}  // namespace

// Every core starts at word 0, and counts its number down past the code of those before it.
void emit_code(std::span<const SequentialCode> cores, ProgramBuilder& builder,
               std::optional<int64_t> parameter_distance) {
  const std::vector<std::vector<SyncPoints>> ordering = derive_ordering(cores);
  if (cores.size() > 1) {
    builder.resume_operator(cores[0][0].first_owner);
    builder.emit({.opcode = Opcode::coreid, .rd = kCounter});
    builder.emit({.opcode = Opcode::addi, .rd = kCounter, .rs = kCounter, .imm = 1});
  }
  for (size_t core = 0; core < cores.size(); ++core) {
    const ProgramBuilder::Label next = builder.new_label();
    if (core + 1 < cores.size()) {
      builder.resume_operator(cores[0][0].first_owner);
      builder.emit({.opcode = Opcode::loop, .rd = kCounter}, next);
    }
    emit_core(cores[core], ordering[core], builder, parameter_distance);
    builder.bind(next);
  }
}

}  // namespace tilesim
