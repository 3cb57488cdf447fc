#include "sim/verify/trace/repair.h"

#include "isa/program/checks.h"
#include "sim/runtime/runner.h"

namespace tilesim::trace {
namespace {

constexpr size_t kMostRepairs = 3;
/// Work counts about a nanosecond each, so this is a few seconds.
constexpr int64_t kMostWork = int64_t{1} << 32;
constexpr int64_t kMostSanitizedRuns = 32;
constexpr int64_t kWorkOfAStep = 1000;

int64_t work_of(const Instruction& instruction, const Footprint& tiles) {
  const int64_t each = is_float(instruction.src_type) || is_float(instruction.dst_type) ? 4 : 1;
  int64_t elements = tiles.write.elements();
  for (const Tile& tile : tiles.reads) elements += tile.elements();
  if (unit_of(instruction) == Unit::matrix)
    elements += tiles.reads[1].elements() * instruction.shape[0] * instruction.shape[1] / 8;
  return each * elements;
}

/// Without the model's operators at hand, a float is right if it is close on its tensor's scale.
Tolerance for_floats(Tolerance tolerance, DataType type, std::span<const Real> expected) {
  Real largest = 0;
  for (const Real value : expected) {
    if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
  }
  const int bits = size_of(type) == 4 ? 16 : size_of(type) == 2 ? 7 : 2;
  tolerance.atol = std::max(tolerance.atol, std::ldexp(static_cast<double>(largest), -bits));
  return tolerance;
}

}  // namespace

Repairer::Repairer(const Program& program, Code code, std::span<const Trial> trials,
                   const Leeway& leeway)
    : program_(program),
      code_(std::move(code)),
      trials_(trials),
      leeway_(leeway),
      outputs_(program.tensors_with(TensorRole::output)),
      declared_(declarations_of(program)),
      sandbox_(program, trials[0].input_views()) {}

bool Repairer::record(std::vector<Step>& steps) {
  sandbox_.reset(trials_[0].input_views());
  return walk({}, [&](Step& step, const Footprint& tiles) {
    // A step that would fault writes nothing, and is still there to be blamed.
    if (sandbox_.has_valid_block(step)) sandbox_.execute(step, tiles);
    steps.push_back(step);
    return true;
  });
}

std::optional<OutputElement> Repairer::first_wrong(const Trial& trial) const {
  for (size_t output = 0; output < outputs_.size(); ++output) {
    const Array array = sandbox_.memory().read(*outputs_[output]);
    const Bytes& answer = trial.answers[output];
    const DataType type = array.element;
    if (array.data == answer) continue;
    if (!is_float(type) && leeway_.tolerance.lsb == 0 && !leeway_.near_ties) {
      return {{output,
               (std::ranges::mismatch(answer, array.data).in1 - answer.begin()) / size_of(type)}};
    }
    const std::vector<Real> found = stored_values(array);
    const std::vector<Real> expected = stored_values({type, array.shape, answer});
    const Tolerance tolerance = for_floats(leeway_.tolerance, type, expected);
    std::vector<int64_t> off_by_one;
    for (int64_t i = 0; i < std::ssize(found); ++i) {
      if (tolerance.admits(found[i], expected[i], type)) continue;
      if (!leeway_.near_ties || is_float(type) || std::fabs(found[i] - expected[i]) > 1)
        return {{output, i}};
      off_by_one.push_back(i);
    }
    if (off_by_one.size() > 1 + found.size() / 1000) return {{output, off_by_one[0]}};
  }
  return std::nullopt;
}

bool Repairer::walk(const Edit& edit, const std::function<bool(Step&, const Footprint&)>& visit) {
  steps_ = 0;
  try {
    return for_each_step(code_, program_.cores, instruction_limit_, [&](Step& step) {
      if (edit.other_block != nullptr && edit.code.contains(step.word) && step.loads_block()) {
        step.instruction.src = edit.other_block->address;
      }
      work_ += kWorkOfAStep;
      ++steps_;
      const Footprint tiles = step.footprint();
      return sandbox_.is_safe(tiles) && visit(step, tiles);
    });
  } catch (const Fault&) {
    return false;
  }
}

/// This needs no values, and rules out most edits.
bool Repairer::keeps_to_declarations(const Edit& edit) {
  const auto is_declared = [&](const Tile& tile) {
    const AddressRange used = tile.extent();
    return tile.elements() == 0 || std::ranges::any_of(declared_, [&](const Declaration& one) {
             return one.space == tile.space && one.range.begin <= used.begin &&
                    used.end <= one.range.end;
           });
  };
  int64_t unwritten = 0;
  for (const TensorDecl* output : outputs_) unwritten += output->type.bytes();
  const bool ends = walk(edit, [&](Step& step, const Footprint& tiles) {
    if (tiles.write.space == Space::memory)
      unwritten -= Dims(step.instruction.shape).product() * size_of(tiles.write.type);
    return is_declared(tiles.write) && std::ranges::all_of(tiles.reads, is_declared);
  });
  return ends && (unwritten <= 0 || !program_.aliases.empty());
}

bool Repairer::passes(const Edit& edit, const Trial& trial) {
  sandbox_.reset(trial.input_views());
  work_ += std::ssize(sandbox_.core(0).scratchpad) / 16;
  if (edit.new_block) sandbox_.overwrite(edit.new_block->address, edit.new_block->block.bytes());
  const bool ends = walk(edit, [&](Step& step, const Footprint& tiles) {
    work_ += work_of(step.instruction, tiles);
    ParamBytes& block =
        sandbox_.core(step.core).blocks.at(static_cast<size_t>(step.instruction.params));
    const bool borrows =
        edit.other_block != nullptr && edit.code.contains(step.word) && !step.loads_block();
    const ParamBytes own = block;
    if (borrows) std::ranges::copy(edit.other_block->block.bytes(), block.begin());
    const bool runs = work_ < kMostWork && sandbox_.has_valid_block(step);
    if (runs) sandbox_.execute(step, tiles);
    if (borrows) block = own;
    return runs;
  });
  return ends && !first_wrong(trial);
}

/// The sandbox runs in order, and so hides the races that an edit may bring.
bool Repairer::is_clean(const Edit& edit) {
  Program edited = program_;
  for (const auto& [word, instruction] : edit.code) {
    std::vector<Word> words;
    encode(instruction, words);
    std::ranges::copy(words, edited.code.begin() + word);
  }
  Batch batch;
  for (size_t i = 0; const TensorDecl* input : program_.tensors_with(TensorRole::input)) {
    batch.add(input->type, {input->type.element, input->type.shape, trials_[0].inputs[i++]});
  }
  for (BlockDecl& block : edited.blocks) {
    if (edit.new_block && edit.new_block->address == block.address) block = *edit.new_block;
  }
  work_ += kMostWork / kMostSanitizedRuns;
  try {
    check_fit(edited, edited.settings);
    run_batch(edited, edited.settings, batch, {.sanitize = true});
  } catch (const Fault&) {
    return edit.other_block != nullptr;  // which this run does not have
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::optional<Repair> Repairer::try_out(const Edit& edit) {
  Code old;
  for (const auto& [word, instruction] : edit.code)
    old[word] = std::exchange(code_.at(word), instruction);
  const bool is_right =
      keeps_to_declarations(edit) &&
      std::ranges::all_of(trials_, [&](const Trial& trial) { return passes(edit, trial); });
  for (const auto& [word, instruction] : old) code_.at(word) = instruction;
  return is_right ? std::optional(Repair{&edit, is_clean(edit), steps_}) : std::nullopt;
}

std::vector<Repair> Repairer::search(std::span<const Edit> edits) {
  // An edit may make a loop endless. One that is meant runs not much longer than the program does.
  int64_t last = 0;
  walk({}, [&](Step& step, const Footprint& /*tiles*/) {
    return (last = std::max(last, step.number)) >= 0;
  });
  instruction_limit_ =
      std::min(kMostInstructions, 20'000 + 4 * last * static_cast<int64_t>(program_.cores));

  std::vector<Repair> found;
  std::vector<Repair> unclean;
  for (const Edit& edit : edits) {
    if (work_ >= kMostWork || found.size() == kMostRepairs ||
        (!found.empty() && edit.rank > found[0].edit->rank))
      break;
    const auto says_the_same = [&](const Repair& other) {
      return other.edit->word == edit.word || other.edit->code.contains(edit.word);
    };
    if (std::ranges::any_of(found, says_the_same)) continue;
    if (const std::optional<Repair> repair = try_out(edit))
      (repair->is_clean ? found : unclean).push_back(*repair);
  }
  // An edit that makes a loop do the same work again and again is not what was meant.
  std::ranges::stable_sort(found, {}, &Repair::steps);
  if (found.empty() && !unclean.empty()) found.push_back(unclean[0]);
  return found;
}

}  // namespace tilesim::trace
