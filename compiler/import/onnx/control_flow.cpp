// Branches and loops are decided at import, and their bodies inlined.

#include "compiler/import/onnx/translations.h"
#include "isa/types/type_set.h"

namespace tilesim::onnx {
namespace {

using Tensors = std::vector<TensorId>;

bool holds(Call& call, TensorId condition) {
  require_type("the condition", call.element(condition), {DataType::boolean});
  return call.values().fold_shape(call.reshaped(condition, {}), "condition").front() != 0;
}

Tensors inputs_between(Call& call, size_t first, size_t end) {
  Tensors inputs;
  for (size_t i = first; i < end; ++i) inputs.push_back(call.moved_input(i));
  return inputs;
}

void set_results(Call& call, const Tensors& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    if (call.wants_output(i)) call.set_result(results[i], i);
  }
}

/// What a loop carries from pass to pass, and what each pass adds to its other results.
struct Passes {
  Tensors carried;
  std::vector<Tensors> collected;

  void take(std::span<const TensorId> results) {
    if (results.size() < carried.size()) {
      throw InputError("its body carries on {}; accepted: {}",
                       counted(std::ssize(results), "tensor"), carried.size());
    }
    collected.resize(results.size() - carried.size());
    for (size_t i = 0; i < results.size(); ++i) {
      (i < carried.size() ? carried[i] : collected[i - carried.size()].emplace_back()) = results[i];
    }
  }
};

/// One for each of so many inputs or outputs, and 0 by default.
Ints scan_list(Call& call, std::string_view name, size_t count) {
  Ints list = call.attribute<Ints>(name).value_or(Ints(count));
  if (list.size() == count) return list;
  throw InputError("{} is {}; accepted: {} numbers", name, bracketed(list), count);
}

}  // namespace

void branch(Call& call, const Translation& /*row*/) {
  call.without_effect({"then_branch", "else_branch"});
  set_results(call, call.run(holds(call, call.input(0)) ? "then_branch" : "else_branch", {}));
}

void loop(Call& call, const Translation& /*row*/) {
  call.without_effect({"body"});
  const int64_t most = call.has_input(0) ? call.integer_from(0, "trip count") : INT64_MAX;
  TensorId condition = call.has_input(1) ? call.input(1) : call.scalar(1, DataType::boolean);
  Passes passes{inputs_between(call, 2, call.input_count())};
  for (int64_t pass = 0; pass < most && holds(call, condition); ++pass) {
    Tensors arguments = {call.constant(Ints{pass}, {}), condition};
    arguments.insert(arguments.end(), passes.carried.begin(), passes.carried.end());
    const Tensors results = call.run("body", arguments, pass);
    if (results.empty()) throw InputError("its body has no results; accepted: a condition first");
    condition = results[0];
    passes.take(std::span(results).subspan(1));
  }
  for (const Tensors& parts : passes.collected) passes.carried.push_back(call.stacked(parts, 0));
  set_results(call, passes.carried);
}

void scan(Call& call, const Translation& /*row*/) {
  if (call.opset() < 9) throw InputError("its opset is {}; accepted: from 9", call.opset());
  call.without_effect({"body"});
  const int64_t count = call.required_integer("num_scan_inputs");
  if (count < 1 || std::cmp_greater(count, call.input_count()))
    throw InputError("num_scan_inputs is {}; accepted: 1 to {}", count, call.input_count());
  const size_t states = call.input_count() - count;
  const Tensors scanned = inputs_between(call, states, call.input_count());
  const Ints axes = scan_list(call, "scan_input_axes", count);
  const Ints backwards = scan_list(call, "scan_input_directions", count);
  const auto axis = [&](size_t i) { return checked_axis(axes[i], call.shape(scanned[i])); };
  const int64_t length = call.shape(scanned[0])[axis(0)];

  Passes passes{inputs_between(call, 0, states)};
  for (int64_t pass = 0; pass < length; ++pass) {
    Tensors arguments = passes.carried;
    for (size_t i = 0; i < scanned.size(); ++i) {
      if (const int64_t own = call.shape(scanned[i])[axis(i)]; own != length)
        throw InputError("it scans {} and {} positions; accepted: one length", length, own);
      arguments.push_back(
          call.at(scanned[i], axis(i), backwards[i] != 0 ? length - 1 - pass : pass));
    }
    passes.take(call.run("body", arguments, pass));
  }
  const Ints new_axes = scan_list(call, "scan_output_axes", passes.collected.size());
  const Ints prepends = scan_list(call, "scan_output_directions", passes.collected.size());
  for (size_t i = 0; Tensors & parts : passes.collected) {
    if (prepends[i] != 0) std::ranges::reverse(parts);
    passes.carried.push_back(call.stacked(parts, new_axes[i++]));
  }
  set_results(call, passes.carried);
}

void own_function(Call& call, const Translation& /*row*/) {
  Tensors arguments;
  for (size_t i = 0; i < call.input_count(); ++i) {
    if (call.has_input(i)) arguments.push_back(call.moved_input(i));
  }
  set_results(call, call.run(kFunctionBody, arguments));
}

}  // namespace tilesim::onnx
