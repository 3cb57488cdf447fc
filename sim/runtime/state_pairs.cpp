#include "sim/runtime/state_pairs.h"

#include <regex>

#include "compiler/graph/wiring.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

/// Without the words by which exporters tell the state before a step from that after it, as in
/// "h0" and "hn", "cache" and "cache_out", or "state" and "new_state".
std::string stem_of(const std::string& name) {
  static const std::regex kAffix(
      "^(in|out|input|output|past|present|prev|next|new)[_.]|"
      "([_.](in|out|input|output|prev|next|new)|_?[0n])$",
      std::regex::icase);
  const std::string shorter = std::regex_replace(name.substr(0, 256), kAffix, "");
  return shorter.empty() ? name : shorter;
}

bool is_named_after(const std::string& output, const std::string& input) {
  return stem_of(output) == input || stem_of(output) == stem_of(input);
}

class StatePairing {
 public:
  StatePairing(const Program& program, std::span<const Supply> supplies)
      : inputs_(program.tensors_with(TensorRole::input)),
        outputs_(program.tensors_with(TensorRole::output)),
        is_free_(outputs_.size(), true) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (supplies[i] != Supply::each_step && !inputs_[i]->fixed) open_[i] = supplies[i];
    }
    for (const Program::State state : program.states()) settle(state.input, state.output);
    pairs.clear();
  }

  void take(const std::string& argument) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos)
      throw InputError("found '{}'; accepted: INPUT=OUTPUT", printable(argument));
    const size_t input =
        index_of(argument.substr(0, equals), names_of(inputs_, &TensorDecl::name), "input");
    if (open_.erase(input) == 0) {
      throw InputError(
          "input '{}' has its values already; accepted: one that is given once, or not at all",
          printable(inputs_[input]->name));
    }
    if (equals + 1 == argument.size()) return;
    const size_t output =
        index_of(argument.substr(equals + 1), names_of(outputs_, &TensorDecl::name), "output");
    if (!fits(input, output)) {
      const TensorType& type = inputs_[input]->type;
      throw InputError("output '{}' cannot be input '{}'; accepted: {}, with the same scale",
                       printable(outputs_[output]->name), printable(inputs_[input]->name),
                       describe(type.element, type.shape));
    }
    settle(input, output);
  }

  void pair_by_name() {
    for (const auto& [input, supply] : std::map(open_)) {
      std::vector<size_t> named = candidates(input);
      std::erase_if(named, [&](size_t output) {
        return !is_named_after(outputs_[output]->name, inputs_[input]->name);
      });
      if (named.size() == 1) settle(input, named[0]);
    }
  }

  void pair_by_type(bool must_decide) {
    const bool has_state = std::ranges::count(is_free_, false) > 0;
    for (const auto& [input, supply] : std::map(open_)) {
      const std::vector<size_t> all = candidates(input);
      // A model with no other output has a result, and no state.
      if (all.empty() || (supply == Supply::once && (has_state || outputs_.size() == 1))) continue;
      const auto rivals = [&](const auto& other) { return fits(other.first, all[0]); };
      if (supply == Supply::never && all.size() == 1 && std::ranges::count_if(open_, rivals) == 1 &&
          outputs_.size() > 1) {
        settle(input, all[0]);
      } else if (must_decide) {
        const auto flag = [&](size_t output) {
          return "--state " +
                 shell_word(printable(inputs_[input]->name + '=' + outputs_[output]->name));
        };
        throw InputError("input '{}' has no value for each step, and may be state; accepted: {}{}",
                         printable(inputs_[input]->name), join(all, " or ", flag),
                         supply == Supply::once ? ", or the same with nothing after = if it is none"
                                                : ", or its values with -i");
      }
    }
  }

  std::vector<Program::State> pairs;

 private:
  /// An ONNX input has a scale only if all its readers agree on one.
  [[nodiscard]] bool fits(size_t input, size_t output) const {
    const TensorType& a = inputs_[input]->type;
    const TensorType& b = outputs_[output]->type;
    return a == b || (a.element == b.element && a.shape == b.shape &&
                      (a.quantization.scales.empty() || b.quantization.scales.empty()));
  }

  [[nodiscard]] std::vector<size_t> candidates(size_t input) const {
    std::vector<size_t> all;
    for (size_t output = 0; output < outputs_.size(); ++output) {
      if (is_free_[output] && fits(input, output)) all.push_back(output);
    }
    return all;
  }

  void settle(size_t input, size_t output) {
    open_.erase(input);
    is_free_[output] = false;
    pairs.push_back({input, output});
  }

  std::vector<const TensorDecl*> inputs_;
  std::vector<const TensorDecl*> outputs_;
  std::vector<bool> is_free_;      // by output
  std::map<size_t, Supply> open_;  // the inputs that may yet be state
};

}  // namespace

std::vector<Program::State> pair_states(const Program& program, std::span<const Supply> supplies,
                                        std::span<const std::string> given, bool must_decide,
                                        const Notify& notify) {
  StatePairing pairing(program, supplies);
  for (const std::string& argument : given)
    with_context("--state", [&] { pairing.take(argument); });
  pairing.pair_by_name();
  pairing.pair_by_type(must_decide);
  for (size_t i = 0; notify && i < pairing.pairs.size(); ++i) {
    const auto [input, output] = pairing.pairs[i];
    notify(fmt::format("output '{}' is input '{}' of the next step",
                       printable(program.tensors_with(TensorRole::output)[output]->name),
                       printable(program.tensors_with(TensorRole::input)[input]->name)));
  }
  return pairing.pairs;
}

}  // namespace tilesim
