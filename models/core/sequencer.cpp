#include "models/core/sequencer.h"

#include "isa/base/interrupt.h"
#include "isa/base/text.h"
#include "isa/encoding/codec.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace {

/// A loop that has lasted this long is asked whether it ends. A fault before then is the better
/// news.
constexpr Cycles kLookAheadDelay{1'000'000};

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

void Sequencer::reset() {
  scalars_ = ScalarState(id().core);
  decoded_ = {};
  fetched_ = 0;
}

void Sequencer::run() {
  const Cycles begin = status->now();
  look_ahead_after_ = options().max_instructions == INT64_MAX ? kNever : begin + kLookAheadDelay;
  status->sleep_until(begin + settings_.sequencer.startup);
  for (fetch(0); current_.decoded.opcode != Opcode::halt;) fetch(issue());
  halt();
}

void Sequencer::fetch(int64_t word) {
  leave_if_interrupted();
  // These two are reported against the instruction that led here.
  if (word >= std::ssize(program().code)) {
    throw Fault(Fault::Kind::bad_address,
                "the next instruction is at word {}, but the code has {}; is a halt missing?", word,
                program().code.size());
  }
  if (fetched_ == options().max_instructions) throw too_long();
  current_.word = word;
  current_.decoded = instruction_at(word);
  current_.number = fetched_++;
  current_.owner = program().operator_at.at(word);
  current_.unit = unit_of(current_.decoded);
  current_.role = units_[current_.unit].role;
  current_.fetched = status->now();
  publish(&Listener::on_fetch, current_);
}

const Instruction& Sequencer::instruction_at(int64_t word) {
  DecodedCode& decoded = options().decoded != nullptr ? *options().decoded : decoded_;
  return decoded.at(word, [&] {
    Instruction fresh;
    faulting(Fault::Kind::illegal_instruction, [&] {
      fresh = decode(std::span(program().code).subspan(word));
      if (units_[unit_of(fresh)].role == UnitRole::parameters)
        return parameters->check_reach(fresh);
      check_fit(fresh, settings_);
    });
    return fresh;
  });
}

int64_t Sequencer::issue() {
  const Settings::Sequencer& timing = settings_.sequencer;
  const int64_t words = encoding_of(current_.decoded.opcode).words;
  const std::optional<int64_t> target = scalars_.execute(current_.decoded);
  status->sleep_until(current_.fetched + Cycles(ceil_div(words, timing.words_per_cycle)) +
                      (target ? timing.branch_penalty : Cycles(0)));

  if (current_.decoded.names_core()) find_other_core();
  if (current_.role != UnitRole::sequencer) {
    dispatch();
  } else {
    if (current_.decoded.is_ordering()) synchronize();
    current_.issued = status->now();
  }
  publish(&Listener::on_issue, current_);

  if (target && current_.issued > look_ahead_after_) {
    look_ahead_after_ = kNever;
    if (will_pass_the_limit(*target)) throw too_long();
  }
  return target.value_or(current_.word + words);
}

void Sequencer::find_other_core() {
  scalars_.resolve(current_.decoded);
  if (const int64_t core = current_.decoded.core;
      core < 0 || std::cmp_greater_equal(core, program().cores)) {
    throw Fault(Fault::Kind::bad_operand, "it names core {}; the program runs on cores 0 to {}",
                core, program().cores - 1);
  }
}

void Sequencer::synchronize() {
  const Cycles now = status->now();
  if (current_.decoded.signals()) return sync->signal(current_.counter(), now);
  sync->acquire(current_.counter(), current_);
  publish_stall(current_.wait_cause(), now);
}

void Sequencer::dispatch() {
  Instruction& instruction = current_.decoded;
  if (current_.role == UnitRole::parameters) {
    instruction.src =
        parameters->reserve(instruction, scalars_[instruction.rs]) + scalars_.segment_start();
  } else {
    scalars_.resolve(instruction);
  }
  const std::string_view layout = definition_of(instruction.opcode).block;
  if (!layout.empty() && instruction.params != ParamRegister::none) read_parameters(layout);

  const Cycles ready = status->now();
  commands[static_cast<int>(current_.unit) - 1]->put(current_);
  if (current_.issued > ready) publish_stall(Stall::queue_full, ready);
}

void Sequencer::read_parameters(std::string_view layout_name) {
  const Cycles since = status->now();
  const BlockLayout& layout = block_layout(layout_name);
  current_.params = parameters->read(current_, layout);
  publish_stall(Stall::params, since);
  if (!options().values) return;
  faulting(Fault::Kind::bad_operand, [&] { ParameterBlock(layout, current_.params).check(); });
}

void Sequencer::halt() {
  Cycles last_end;
  for (int queue = 0; queue < commands.size(); ++queue) {
    last_end = std::max(last_end, commands[queue]->drain(current_));
  }
  status->sleep_until(last_end);
  publish_stall(Stall::halt, current_.fetched);
  status->sleep_until(status->now() + Cycles(1));
  current_.issued = status->now();
  publish(&Listener::on_issue, current_);
  status->halt();
}

Fault Sequencer::too_long() const {
  return {Fault::Kind::limit,
          "the run does not end within {} instructions; give a cycle limit to let it go on",
          with_commas(options().max_instructions)};
}

/// A loop of large tiles would take hours to reach the limit. But no branch depends on data, so the
/// scalar instructions alone tell whether it will.
bool Sequencer::will_pass_the_limit(int64_t word) {
  ScalarState scalars = scalars_;
  try {
    for (int64_t count = fetched_; count < options().max_instructions; ++count) {
      if (word >= std::ssize(program().code)) return false;
      const Instruction& instruction = instruction_at(word);
      if (instruction.opcode == Opcode::halt) return false;
      word = scalars.execute(instruction).value_or(word + encoding_of(instruction.opcode).words);
    }
  } catch (const Fault&) {
    return false;  // the run meets it in its own time
  }
  return true;
}

}  // namespace tilesim
