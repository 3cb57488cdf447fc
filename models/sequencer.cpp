#include "models/sequencer.h"

#include "isa/base/interrupt.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace {

/// A loop that has lasted this long is asked whether it ends. A fault before then is the better
/// news.
constexpr Cycles kPatience{1'000'000};

/// What is bad input to a program's builder is a fault in a program that runs.
template <class Action>
void faulting(Fault::Kind kind, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    throw Fault(kind, "{}", error.what());
  }
}

}  // namespace

void Sequencer::clear() {
  scalars_ = {};
  decoded_ = {};
  fetched_ = 0;
}

void Sequencer::run() {
  Job& job = control_.job(Unit::sequencer);
  looked_ahead_ = control_.options.max_instructions == INT64_MAX;
  control_.sleep_until(control_.clock.now() + control_.settings.sequencer.startup);
  for (fetch(job, 0); job.instruction.opcode != Opcode::halt;) fetch(job, issue(job));
  halt(job);
}

void Sequencer::fetch(Job& job, int64_t word) {
  leave_if_interrupted();
  const Program& program = *control_.program;
  // These two are reported against the instruction that led here.
  if (word >= std::ssize(program.code)) {
    throw Fault(Fault::Kind::bad_address,
                "the next instruction is at word {}, but the code has {}; is a halt missing?", word,
                program.code.size());
  }
  if (fetched_ == control_.options.max_instructions) throw too_long();
  job.word = word;
  const Instruction& instruction = instruction_at(word);
  job.number = fetched_++;
  job.owner = program.operator_at.at(word);
  job.unit = unit_of(instruction);
  job.instruction = instruction;
  job.fetched = control_.clock.now();
  control_.tell(&Listener::on_fetch, job);
}

const Instruction& Sequencer::instruction_at(int64_t word) {
  DecodedCode& decoded = control_.options.decoded != nullptr ? *control_.options.decoded : decoded_;
  return decoded.at(word, [&] {
    Instruction fresh;
    faulting(Fault::Kind::illegal_instruction, [&] {
      fresh = decode(std::span(control_.program->code).subspan(word));
      check_fit(fresh, control_.settings);
    });
    return fresh;
  });
}

Fault Sequencer::too_long() const {
  return {Fault::Kind::limit,
          "the run does not end within {} instructions; give a cycle limit to let it go on",
          with_commas(control_.options.max_instructions)};
}

/// A loop of large tiles would take hours to reach the limit. But no branch depends on data, so the
/// scalar instructions alone tell whether it will.
bool Sequencer::will_pass_the_limit(int64_t word) {
  ScalarState scalars = scalars_;
  try {
    for (int64_t count = fetched_; count < control_.options.max_instructions; ++count) {
      if (word >= std::ssize(control_.program->code)) return false;
      const Instruction& instruction = instruction_at(word);
      if (instruction.opcode == Opcode::halt) return false;
      word = scalars.execute(instruction).value_or(word + encoding_of(instruction.opcode).words);
    }
  } catch (const Fault&) {
    return false;  // the run meets it in its own time
  }
  return true;
}

int64_t Sequencer::issue(Job& job) {
  const Settings::Sequencer& settings = control_.settings.sequencer;
  Instruction& instruction = job.instruction;
  const InstructionDef& row = definition_of(instruction.opcode);
  const int64_t words = encoding_of(instruction.opcode).words;

  const std::optional<int64_t> target = scalars_.execute(instruction);
  scalars_.resolve(instruction);
  control_.sleep_until(job.fetched + Cycles(ceil_div(words, settings.words_per_cycle)) +
                       (target ? settings.branch_penalty : Cycles(0)));

  if (job.unit != Unit::sequencer) {
    if (job.unit == Unit::params) loader_.expect(instruction.params);
    if (!row.block.empty()) read_parameters(job, row);
    control_.push(job);
  } else {
    if (instruction.is_ordering()) control_.order(job);
    job.issued = control_.clock.now();
  }
  control_.tell(&Listener::on_issue, job);
  if (target && !looked_ahead_ && control_.elapsed() > kPatience) {
    looked_ahead_ = true;
    if (will_pass_the_limit(*target)) throw too_long();
  }
  return target.value_or(job.word + words);
}

void Sequencer::read_parameters(Job& job, const InstructionDef& row) {
  if (job.instruction.params == ParamRegister::none) return;
  const Cycles since = control_.clock.now();
  const BlockLayout& layout = block_layout(row.block);
  job.params = loader_.read(job.instruction.params, layout);
  note_stall(job, Stall::params, since);
  if (!control_.options.values) return;
  faulting(Fault::Kind::bad_operand, [&] { ParameterBlock(layout, job.params).check(); });
}

void Sequencer::halt(Job& job) {
  control_.drain();
  note_stall(job, Stall::halt, job.fetched);
  control_.sleep_until(control_.clock.now() + Cycles(1));
  port_.flush();
  job.issued = control_.clock.now();
  control_.tell(&Listener::on_issue, job);
  control_.finish();
}

void Sequencer::note_stall(const Job& job, Stall cause, Cycles since) const {
  const Cycles now = control_.clock.now();
  if (now > since) control_.tell(&Listener::on_stall, job, Unit::sequencer, cause, since, now);
}

}  // namespace tilesim
