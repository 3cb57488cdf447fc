#include "sim/observe/report/tokens.h"

#include <algorithm>

namespace tilesim {

double TokenFigures::tokens_per_second(const Settings& machine) const {
  int64_t tokens = 0;
  Cycles cycles;
  for (const Step& step : std::span(steps).subspan(steps.size() > 1 ? 1 : 0)) {
    tokens += batch * (generated && steps.size() > 1 ? 1 : step.tokens);
    cycles += step.cycles;
  }
  return static_cast<double>(tokens) * machine.clock_mhz * 1e6 / static_cast<double>(cycles.count);
}

std::optional<Cycles> TokenFigures::time_to_first_token() const {
  const bool reads_prompt = generated || (cache_bytes > 0 && steps[0].context == 0);
  return reads_prompt ? std::optional(steps[0].cycles) : std::nullopt;
}

std::optional<TokenFigures> token_figures(const Program& program) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  const auto ids = std::ranges::find(inputs, kTokenInput, &TensorDecl::name);
  if (ids == inputs.end() || (*ids)->type.shape.size() != 2) return std::nullopt;
  TokenFigures figures{.batch = (*ids)->type.shape[0], .steps = {{(*ids)->type.shape[1]}}};
  for (const ConstantDecl& constant : program.constants)
    figures.weight_bytes += std::ssize(constant.bytes);
  const std::vector<const TensorDecl*> outputs = program.tensors_with(TensorRole::output);
  for (const auto [input, output] : program.states()) {
    const Dims& past = inputs[input]->type.shape;
    const auto grown = std::ranges::mismatch(past, outputs[output]->type.shape).in1;
    if (grown != past.end()) figures.steps[0].context = *grown;
    figures.cache_bytes += outputs[output]->type.bytes();
  }
  return figures;
}

}  // namespace tilesim
