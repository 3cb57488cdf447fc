#include "sim/verify/trace/explanation.h"

#include <ranges>
#include <set>

#include "sim/verify/trace/block_edits.h"
#include "sim/verify/trace/repair.h"
#include "sim/verify/trace/slice.h"

namespace tilesim::trace {
namespace {

constexpr size_t kMostLinksShown = 12;
constexpr size_t kMostTrials = 32;
constexpr size_t kMostWordsEdited = 96;

Elements without(const Elements& some, const Elements& others) {
  Elements rest;
  std::ranges::set_difference(some, others, std::back_inserter(rest));
  return rest;
}

/// The input elements that the model's element comes from.
std::optional<std::vector<Elements>> sources_in(const Program& model, const Trial& trial,
                                                OutputElement wrong) {
  const Leeway exact;
  std::vector<Step> steps;
  if (!Repairer(model, code_of(model), {&trial, 1}, exact).record(steps)) return std::nullopt;
  return slice_of(model, steps, *model.tensors_with(TensorRole::output)[wrong.output],
                  wrong.element)
      .inputs;
}

class Explainer {
 public:
  explicit Explainer(const Evidence& evidence)
      : evidence_(evidence),
        program_(evidence.program),
        inputs_(program_.tensors_with(TensorRole::input)),
        code_(code_of(program_)),
        repairer_(program_, code_, evidence.trials, evidence.leeway) {}

  Explanation run() && {
    if (repairer_.record(steps_)) {
      const std::optional<OutputElement> wrong = repairer_.first_wrong(evidence_.trials[0]);
      if (!wrong) return {};
      follow(*wrong);
    }
    find_repairs();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string place_of(const Step& step) const {
    const std::string line = origin_of(program_, step.word).first;
    const std::string core = program_.cores > 1 ? fmt::format(" on core {}", step.core) : "";
    return (line.empty() ? fmt::format("#{} at word {}", step.number, step.word) : line) + core;
  }

  [[nodiscard]] std::string elements_of_inputs(std::span<const Elements> elements) const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!elements[i].empty()) parts.push_back(elements_text(*inputs_[i], elements[i]));
    }
    return parts.empty() ? "no input" : join(parts, " and ");
  }

  [[nodiscard]] std::vector<Elements> loaded_by(std::span<const Link* const> links) const {
    std::vector<Address> addresses;
    for (const Link* link : links)
      addresses.insert(addresses.end(), link->loaded.begin(), link->loaded.end());
    std::ranges::sort(addresses);
    std::vector<Elements> elements;
    elements.reserve(inputs_.size());
    for (const TensorDecl* input : inputs_) elements.push_back(elements_at(*input, addresses));
    return elements;
  }

  /// " in pass 3 of 32", for an instruction that runs several times.
  [[nodiscard]] std::string passes_of(std::span<const Link* const> links) const {
    const Step& latest = steps_[links.front()->step];
    const auto pass_at = [&](size_t end) {
      return std::count_if(
          steps_.begin(), steps_.begin() + static_cast<int64_t>(end),
          [&](const Step& step) { return step.word == latest.word && step.core == latest.core; });
    };
    const int64_t all = pass_at(steps_.size());
    const int64_t first = pass_at(links.back()->step + 1);
    const int64_t last = pass_at(links.front()->step + 1);
    if (all == 1) return "";
    if (first == last) return fmt::format(", in pass {} of {}", first, all);
    return fmt::format(", in {}passes {} to {} of {}",
                       last - first + 1 == std::ssize(links) ? "" : "some of ", first, last, all);
  }

  /// Of all executions of one instruction, the latest first.
  [[nodiscard]] std::string link_text(std::span<const Link* const> links) const {
    const Step& step = steps_[links[0]->step];
    std::string text =
        fmt::format("{}: {}", place_of(step), definition_of(step.instruction.opcode).mnemonic);
    const std::vector<Elements> loaded = loaded_by(links);
    if (!std::ranges::all_of(loaded, &Elements::empty)) {
      text += " of " + elements_of_inputs(loaded);
    } else if (!links[0]->loaded.empty()) {
      for (const auto& [name, space, range] : declarations_of(program_)) {
        const Address first = links[0]->loaded[0];
        if (space != Space::memory || first < range.begin || first >= range.end) continue;
        text += fmt::format(" from byte {} of '{}'", first - range.begin, printable(name));
        break;
      }
    }
    if (const std::string expansion = origin_of(program_, step.word).second; !expansion.empty())
      text += ", " + expansion;
    text += passes_of(links);
    if (step.instruction.params == ParamRegister::none) return text;
    const int number = static_cast<int>(step.instruction.params);
    if (!links[0]->block_load) return text + fmt::format("; p{} was never loaded", number);
    const Step& load = steps_[*links[0]->block_load];
    const BlockDecl* block = block_at(program_, load.instruction.src.offset);
    return text + fmt::format("; p{} has {}, from {}", number,
                              block != nullptr ? fmt::format("block '{}'", printable(block->name))
                                               : "no block",
                              place_of(load));
  }

  [[nodiscard]] std::string chain_text() const {
    std::vector<std::vector<const Link*>> by_instruction;
    std::map<std::pair<size_t, int64_t>, size_t> rows;
    for (const Link& link : slice_.links) {
      const Step& step = steps_[link.step];
      const size_t row = rows.try_emplace({step.core, step.word}, rows.size()).first->second;
      by_instruction.resize(rows.size());
      by_instruction[row].push_back(&link);
    }
    std::string text;
    const size_t count = by_instruction.size();
    for (size_t row = 0; row < count; ++row) {
      if (count > kMostLinksShown + 1 && row == kMostLinksShown / 2) {
        text += detail("", fmt::format("... {} more instructions",
                                       with_commas(static_cast<int64_t>(count - kMostLinksShown))));
        row = count - kMostLinksShown / 2;
      }
      text += detail("", link_text(by_instruction[row]));
    }
    return text;
  }

  void follow(OutputElement wrong) {
    const TensorDecl& output = *program_.tensors_with(TensorRole::output)[wrong.output];
    element_ = elements_text(output, {wrong.element});
    slice_ = slice_of(program_, steps_, output, wrong.element);
    if (slice_.links.empty()) return explain_unwritten(output, wrong.element);
    result_.details =
        detail("trace", fmt::format("{} comes from these, the latest first:", element_)) +
        chain_text();
    const std::optional<std::vector<Elements>> wanted =
        evidence_.model != nullptr ? sources_in(*evidence_.model, evidence_.trials[0], wrong)
                                   : std::nullopt;
    std::string reads = elements_of_inputs(slice_.inputs);
    const Step* suspect = nullptr;
    if (wanted == slice_.inputs) {
      reads += ", as the model does";
      suspect = only_arithmetic();
    } else if (wanted) {
      reads += "; the model reads " + elements_of_inputs(*wanted);
      suspect = straying_step(*wanted);
    }
    result_.details += detail("reads", reads);
    const std::string wrong_text = fmt::format("{} is wrong: it reads {}", element_, reads);
    result_.departure = suspect != nullptr ? Remark{suspect->word, wrong_text}
                                           : Remark{steps_[slice_.links[0].step].word,
                                                    wrong_text + "; the line at fault is unknown"};
    if (suspect != nullptr) departs_at_ = place_of(*suspect);
  }

  void explain_unwritten(const TensorDecl& output, int64_t element) {
    const Address address =
        output.address + index_at(element, output.type.shape).dot(output.strides);
    const Step* nearest = nullptr;
    Address best;
    for (const Step& step : steps_) {
      const Tile write = step.footprint().write;
      if (write.space != output.space || write.address < output.address ||
          write.address >= output.tile().extent().end)
        continue;
      if (nearest == nullptr || (write.address <= address && write.address >= best)) {
        nearest = &step;
        best = write.address;
      }
    }
    const std::string text = fmt::format("nothing writes {}", element_);
    result_.details = detail(
        "trace", text + (nearest != nullptr ? "; the nearest store is " + place_of(*nearest) : ""));
    if (nearest != nullptr)
      result_.departure = {nearest->word, text + "; this is the nearest store"};
  }

  /// If the right inputs give a wrong value, and one instruction does all the arithmetic.
  [[nodiscard]] const Step* only_arithmetic() const {
    const Step* only = nullptr;
    for (const Link& link : slice_.links) {
      const Step& step = steps_[link.step];
      const Unit unit = unit_of(step.instruction);
      if (unit == Unit::load || unit == Unit::store) continue;
      if (only != nullptr && only->word != step.word) return nullptr;
      only = &step;
    }
    return only;
  }

  /// The first load whose rows are not rows of its input, if what it brings is not the model's.
  /// Other departures could lie in any step between the load and the store.
  [[nodiscard]] const Step* straying_step(std::span<const Elements> wanted) const {
    for (const Link& link : slice_.links | std::views::reverse) {
      if (link.loaded.empty()) continue;
      const Tile read = steps_[link.step].footprint().reads[0];
      const std::vector<Elements> loaded = loaded_by(std::array{&link});
      for (size_t i = 0; i < inputs_.size(); ++i) {
        if (!without(loaded[i], wanted[i]).empty() && is_askew(read, *inputs_[i]))
          return &steps_[link.step];
      }
    }
    return nullptr;
  }

  /// Whether it skips bytes, by a stride that is neither whole rows of the tensor nor a part of
  /// one.
  static bool is_askew(Tile read, const TensorDecl& tensor) {
    if (tensor.strides.size() < 2) return false;
    const int64_t row = tensor.strides[tensor.strides.size() - 2];
    merge_axes({&read, 1});
    return read.rank() > 1 && row != 0 && std::ranges::any_of(read.strides, [&](int64_t stride) {
             return stride != 0 && stride % row != 0 && row % stride != 0;
           });
  }

  /// Those that the element comes from, with their parameter loads, and then the rest.
  [[nodiscard]] std::vector<int64_t> words_to_edit() const {
    std::set<int64_t> near;
    for (const Link& link : slice_.links) {
      near.insert(steps_[link.step].word);
      if (link.block_load) near.insert(steps_[*link.block_load].word);
    }
    std::vector<int64_t> words;
    std::set<std::string> lines;
    for (const auto& [word, instruction] : code_) {
      // A line's first copy stands for the others.
      const auto [line, expansion] = origin_of(program_, word);
      const bool is_first = expansion.empty() || lines.insert(line).second;
      if (!instruction.is_ordering() && (is_first || near.contains(word))) words.push_back(word);
    }
    std::ranges::stable_partition(words, [&](int64_t word) { return near.contains(word); });
    words.resize(std::min(words.size(), kMostWordsEdited));
    return words;
  }

  void find_repairs() {
    std::vector<TensorType> tensors;
    tensors.reserve(program_.tensors.size());
    for (const TensorDecl& tensor : program_.tensors) tensors.push_back(tensor.type);
    tensors.insert(tensors.end(), evidence_.tensors.begin(), evidence_.tensors.end());
    const std::vector<Edit> edits = edits_for(program_, code_, steps_, words_to_edit(), tensors);
    for (const Repair& repair : repairer_.search(edits)) add_repair(*repair.edit, repair.is_clean);
    if (!result_.repairs.empty()) return;
    result_.details += departs_at_.empty()
                           ? detail("line", "unknown: no single edit that was tried repairs it")
                           : detail("line", departs_at_ + " is where it departs from the model");
  }

  void add_repair(const Edit& edit, bool is_clean) {
    const auto place_at = [&](int64_t word) {
      const std::string line = origin_of(program_, word).first;
      return line.empty() ? fmt::format("word {}", word) : line;
    };
    std::set<std::string> others;
    for (const auto& [word, instruction] : edit.code) others.insert(place_at(word));
    others.erase(place_at(edit.word));
    const std::string text =
        fmt::format("with {}{}, the outputs are right in {}{}", edit.text,
                    others.empty() ? "" : ", here and at " + join(others),
                    counted(std::ssize(evidence_.trials), "run"),
                    is_clean ? "" : " without overlap, but the sanitizer still has a finding");
    const int64_t line = edit.new_block ? edit.new_block->line : 0;
    const std::string place =
        line > 0 ? fmt::format("{}:{}", printable(program_.source), line) : place_at(edit.word);
    result_.details +=
        detail(result_.repairs.empty() ? "repair" : "or", fmt::format("{}: {}", place, text));
    result_.repairs.push_back(
        {edit.word, element_.empty() ? text : fmt::format("{} is wrong; {}", element_, text),
         line});
  }

  const Evidence& evidence_;
  const Program& program_;
  std::vector<const TensorDecl*> inputs_;
  Code code_;
  Repairer repairer_;
  std::vector<Step> steps_;
  std::string element_;
  Slice slice_;
  std::string departs_at_;
  Explanation result_;
};

/// Extreme inputs take a sound float kernel far from the model, too. So a repair must mend the
/// first trial, and keep right those that are right already.
void drop_extremes(Evidence& evidence) {
  std::vector<Trial> kept = {evidence.trials[0]};
  Repairer repairer(evidence.program, code_of(evidence.program), evidence.trials, evidence.leeway);
  for (const Trial& trial : evidence.trials | std::views::drop(1)) {
    if (repairer.passes({}, trial)) kept.push_back(trial);
  }
  evidence.trials = std::move(kept);
}

}  // namespace

Explanation explain(Evidence evidence) {
  if (evidence.program.offload) return {};
  std::vector<Trial>& trials = evidence.trials;
  std::ranges::stable_partition(trials, &Trial::is_wrong);
  const auto is_float_output = [](const TensorDecl* output) {
    return is_float(output->type.element);
  };
  if (std::ranges::any_of(evidence.program.tensors_with(TensorRole::output), is_float_output))
    drop_extremes(evidence);
  trials.resize(std::min(trials.size(), kMostTrials));
  return Explainer(evidence).run();
}

}  // namespace tilesim::trace
