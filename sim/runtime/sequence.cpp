#include "sim/runtime/sequence.h"

#include <algorithm>

#include "compiler/import/blocks/attention.h"
#include "isa/types/elements.h"
#include "sim/io/conversion.h"
#include "sim/runtime/bound_inputs.h"
#include "sim/runtime/state_pairs.h"

namespace tilesim {
namespace {

constexpr std::string_view kMask = "attention_mask";
constexpr std::string_view kPositions = "position_ids";

GivenInput made_up(const std::string& name, Array array) {
  return {.path = name, .array = std::move(array)};
}

Array zeros(DataType element, std::span<const int64_t> sizes, bool with_data) {
  const TensorType type{element, checked_shape(sizes, element)};
  return {element, type.shape, Bytes(with_data ? type.bytes() : 0)};
}

/// Each sequence has `value(position)` at each position.
template <class Function>
Array by_position(const Declared& input, const Dims& shape, Function value) {
  Array array = zeros(input.element.value_or(DataType::int64), shape, true);
  std::vector<int64_t> values(shape.product());
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = value(i % shape[1]);
  is_float(array.element)
      ? encode_floats(array.element, std::vector<float>(values.begin(), values.end()), array.data)
      : encode_integers(array.element, values, array.data);
  return array;
}

/// Whether an axis of a cache is its batch: the first, unless keys and values lie in front of it.
bool is_batch_axis(const Declared& cache, size_t axis) {
  return axis == (cache.shape->size() == 5 ? 1U : 0U);
}

Array item_of(const GivenInput& all, int64_t step) {
  Array item = zeros(all.array.element, all.array.shape.part(1, all.array.shape.size()), true);
  const int64_t offset = step * std::ssize(item.data);
  if (all.reader) {
    all.reader(offset, item.data);
  } else {
    std::copy_n(all.array.data.begin() + offset, item.data.size(), item.data.begin());
  }
  return item;
}

/// Both have a row for each sequence.
Array with_columns(const Array& left, const Array& right) {
  const int64_t rows = right.shape[0];
  Array both{right.element, {rows, (left.shape.product() + right.shape.product()) / rows}};
  for (int64_t row = 0; row < rows; ++row) {
    for (const Bytes* part : {&left.data, &right.data}) {
      const int64_t bytes = std::ssize(*part) / rows;
      both.data.insert(both.data.end(), part->begin() + row * bytes,
                       part->begin() + (row + 1) * bytes);
    }
  }
  return both;
}

size_t token_output(const Program& program) {
  const std::vector<const TensorDecl*> outputs = program.tensors_with(TensorRole::output);
  return std::ranges::find(outputs, kNextToken, &TensorDecl::name) - outputs.begin();
}

}  // namespace

std::optional<Sequence> Sequence::load(const SourceFile& source, Options options,
                                       const InputSource& inputs) {
  std::vector<Declared> declared = declared_inputs(source, options.session);
  if (options.generate && (source.kind != FileKind::model ||
                           std::ranges::count(declared, kTokenInput, &Declared::name) == 0)) {
    throw InputError(
        "{}: it is no model with an input '{}'; accepted for generating: a language model in ONNX, "
        "or a config.json or its folder",
        source.path, kTokenInput);
  }
  if (declared.empty() && !options.states.empty())
    throw InputError(
        "{}: none of its inputs can be state; accepted with --state: a model with several",
        source.path);
  if (declared.empty()) return std::nullopt;
  options.session.importing.picks_token = options.generate.has_value();
  options.values = options.values && has_weights(source);
  Sequence sequence(source, std::move(options));
  sequence.take_inputs(std::move(declared), inputs);
  with_context(source.path, [&] { sequence.begin(); });
  sequence.first_ = sequence.load_step();
  with_context(source.path, [&] {
    sequence.find_state();
    sequence.check_state();
  });
  sequence.options_.session.importing.dims.clear();  // from here on the arrays give them all
  return sequence;
}

const Sequence::Input* Sequence::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(inputs_, [&](const Input& one) { return one.declared.name == name; });
  return found == inputs_.end() ? nullptr : &*found;
}

Sequence::Input* Sequence::find(std::string_view name) {
  return const_cast<Input*>(std::as_const(*this).find(name));
}

Dims Sequence::token_shape() const { return find(kTokenInput)->now->array.shape.widened(2, 1); }

void Sequence::take_inputs(std::vector<Declared> declared, const InputSource& inputs) {
  std::vector<std::string> names(declared.size());
  std::ranges::transform(declared, names.begin(), &Declared::name);
  GivenInputs given = inputs(names, names, {});
  for (size_t i = 0; i < declared.size(); ++i) {
    Input& input = inputs_.emplace_back(Input{std::move(declared[i]), std::move(given[i])});
    if (!input.given || !input.declared.shape) continue;
    const std::string place = input_place(*input.given, names[i]);
    const std::vector<Declared::Size>& wanted = *input.declared.shape;
    const Dims& shape = input.given->array.shape;
    const bool stacked = shape.size() == wanted.size() + 1;
    input.varies = stacked || (!shape.empty() && shape.size() == wanted.size() &&
                               wanted[0].fixed == 1 && shape[0] != 1);
    if (input.given->raw)
      throw InputError("{}: it has no shape; accepted in a sequence: .npy, .npz, .pb", place);
    if (options_.generate &&
        (input.varies || (names[i] != kTokenInput && !input.declared.is_past()))) {
      throw InputError("{}: found {}; accepted for generating: one prompt as '{}', and caches",
                       place, input.given->description(), kTokenInput);
    }
    if (!input.varies) continue;
    const bool is_first = std::ranges::count(inputs_, true, &Input::varies) == 1;
    if (shape[0] == 0 || (!is_first && shape[0] != steps_)) {
      throw InputError("{}: it has {}; accepted: {}", place, counted(shape[0], "step"),
                       is_first ? "1 or more" : std::to_string(steps_));
    }
    steps_ = shape[0];
    adds_axis_ = adds_axis_ || stacked;
  }
}

int64_t Sequence::size_of_axis(const Declared& input, size_t axis, int64_t usual) const {
  const GivenSizes& dims = options_.session.importing.dims;
  const auto found = dims.find(input.size_name(axis));
  return input.shape->at(axis).fixed.value_or(found == dims.end() ? usual : found->second);
}

/// Its open length is the context.
void Sequence::begin_cache(Input& cache) {
  const Declared& declared = cache.declared;
  std::vector<int64_t> shape;
  for (size_t axis = 0; axis < declared.shape->size(); ++axis) {
    const bool is_batch = is_batch_axis(declared, axis);
    shape.push_back(size_of_axis(declared, axis, is_batch ? token_shape()[0] : 0));
    if (is_batch || (*declared.shape)[axis].fixed) continue;
    context_ =
        cache.now ? cache.now->array.shape.widened(declared.shape->size(), 1)[axis] : shape.back();
    if (cache.now || context_ == 0 || !options_.values) continue;
    throw InputError(
        "input '{}' is missing; accepted: the caches of the {} earlier tokens, or no context",
        printable(declared.name), context_);
  }
  if (!cache.now)
    cache.now = made_up(declared.name, zeros(*declared.element, shape, options_.values));
}

/// Makes the inputs of the first step. Any other starts as zeros, if it is state, with 1 for an
/// open size.
void Sequence::begin() {
  for (Input& input : inputs_) {
    if (input.given)
      input.now = made_up(input.given->path,
                          input.varies ? item_of(*input.given, 0) : input.given->whole());
  }
  Input* const ids = find(kTokenInput);
  if (ids != nullptr && !ids->now) {
    if (options_.values || !ids->declared.shape || ids->declared.shape->size() != 2) {
      throw InputError("input '{}' is missing; give the tokens with -i, as int64[1, T]",
                       kTokenInput);
    }
    const Dims shape = {size_of_axis(ids->declared, 0, 1), size_of_axis(ids->declared, 1, 1)};
    ids->now = made_up(ids->declared.name,
                       zeros(ids->declared.element.value_or(DataType::int64), shape, true));
  }
  for (Input& input : inputs_) {
    const auto& [name, element, sizes, problem] = input.declared;
    if (!element || !sizes || name == kMask || name == kPositions) continue;
    if (input.declared.is_past() && ids != nullptr) begin_cache(input);
    std::vector<int64_t> shape;
    while (shape.size() < sizes->size())
      shape.push_back(size_of_axis(input.declared, shape.size(), 1));
    if (!input.now) input.now = made_up(name, zeros(*element, shape, /*with_data=*/true));
  }
  prepare(0);
}

std::vector<Program::State> Sequence::states_of(const Program& program) const {
  std::vector<Program::State> all = program.states();
  all.insert(all.end(), carried_.begin(), carried_.end());
  return all;
}

void Sequence::find_state() {
  const Program& program = first_->program();
  std::vector<Supply> supplies;
  for (const TensorDecl* tensor : program.tensors_with(TensorRole::input)) {
    const Input& input = *find(tensor->name);
    const bool is_own =
        tensor->name == kTokenInput || tensor->name == kMask || tensor->name == kPositions;
    supplies.push_back(is_own || input.varies ? Supply::each_step
                       : input.given          ? Supply::once
                                              : Supply::never);
  }
  carried_ = pair_states(program, supplies, options_.states, steps() > 1, options_.notify);
}

/// Only state may start as zeros, and every cache must be state.
void Sequence::check_state() const {
  const Program& program = first_->program();
  const std::vector<Program::State> states = states_of(program);
  for (size_t i = 0; const TensorDecl* tensor : program.tensors_with(TensorRole::input)) {
    const Input& input = *find(tensor->name);
    const bool is_state = std::ranges::count(states, i++, &Program::State::input) > 0;
    const std::string name = printable(tensor->name);
    if (is_state && input.varies)
      throw InputError(
          "input '{}' is state, and has a value for each step; accepted: one, for the first", name);
    if (!is_state && input.declared.is_past()) {
      throw InputError(
          "no output appends to input '{}'; accepted: a cache that Concat, TensorScatter or an "
          "attention operator extends",
          name);
    }
    const bool is_known =
        tensor->name == kTokenInput || (input.now && (name == kMask || name == kPositions));
    if (!is_state && !is_known && !input.given)
      throw InputError("input '{}' is missing, and is no state; give it with -i", name);
  }
}

/// Gives the inputs that are no state their values for this step.
void Sequence::prepare(int64_t step) {
  for (Input& input : inputs_) {
    if (input.varies && step > 0) input.now->array = item_of(*input.given, step);
  }
  if (find(kTokenInput) == nullptr) return;
  const Dims shape = token_shape();
  if (shape.size() != 2 || shape.product() == 0) {
    throw InputError("input '{}' has shape {}; accepted: a batch and 1 or more tokens", kTokenInput,
                     bracketed(shape));
  }
  const int64_t total = context_ + shape[1];
  if (Input* mask = find(kMask); mask != nullptr && !mask->given) {
    const auto& sizes = mask->declared.shape;
    const int64_t length = sizes && !sizes->empty() ? sizes->back().fixed.value_or(total) : total;
    if (length < total)
      throw InputError("the sequence has {} tokens; accepted by '{}': up to {}", total, kMask,
                       length);
    mask->now =
        made_up(mask->declared.name, by_position(mask->declared, {shape[0], length},
                                                 [&](int64_t i) { return i < total ? 1 : 0; }));
  }
  if (Input* positions = find(kPositions); positions != nullptr && !positions->given) {
    positions->now =
        made_up(positions->declared.name,
                by_position(positions->declared, shape, [&](int64_t i) { return context_ + i; }));
  }
}

Session Sequence::load_step() const {
  return Session::load(source_, options_.session, [&](auto names, auto /*ids*/, auto initializers) {
    GivenInputs given(names.size() + initializers.size());
    for (size_t i = 0; i < names.size(); ++i) given[i] = find(names[i])->now;
    return given;
  });
}

Batch Sequence::batch_for(const Program& program) const {
  if (!options_.values) return {};
  GivenInputs given;
  for (const TensorDecl* input : program.tensors_with(TensorRole::input))
    given.push_back(find(input->name)->now);
  return bind_inputs(program, given, options_.notify).batch;
}

/// Moves each state to its input, and makes a chosen token the next one.
void Sequence::take_over(const Program& program, std::vector<Array>& outputs) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  const std::vector<Program::State> states = states_of(program);
  Input* const ids = find(kTokenInput);
  if (ids != nullptr && !states.empty()) context_ += token_shape()[1];
  for (const auto [input, output] : states)
    find(inputs[input]->name)->now->array = std::move(outputs[output]);
  if (!options_.generate) return;
  const TensorDecl& wanted = **std::ranges::find(inputs, kTokenInput, &TensorDecl::name);
  GivenInput next = made_up(wanted.name, outputs[token_output(program)]);
  next.array.data.resize(next.array.shape.product() * size_of(next.array.element));
  for (GivenInput* tokens : {&next, &*ids->now}) convert_exactly(*tokens, wanted.type);
  // A model without a cache reads all its tokens again.
  ids->now->array = states.empty() ? with_columns(ids->now->array, next.array) : next.array;
}

std::vector<std::string> Sequence::files_read() const {
  std::vector<std::string> paths = first_->included();
  for (const Input& input : inputs_) {
    if (!input.given) continue;
    paths.push_back(input.given->path);
    paths.insert(paths.end(), input.given->files.begin(), input.given->files.end());
  }
  return paths;
}

Sequence::Result Sequence::run(RunRequest request) {
  const auto on_step = std::exchange(request.on_run, {});
  request.options.values = options_.values;
  std::vector<Bytes> variables;
  request.variables = &variables;
  Result result;
  Session session = *first_;
  for (int64_t step = 0; step < steps(); ++step) {
    if (on_step) on_step(step);
    const auto fits = [&](const TensorDecl* input) {
      const Array& now = find(input->name)->now->array;
      return (!input->fixed || *input->fixed == now.data) &&
             Batch::accepts(input->type.shape, now.shape);
    };
    RunResult ran;
    with_context(fmt::format("step {} of {}", step + 1, steps()), [&] {
      if (step > 0) prepare(step);
      const bool is_model = session.graph() != nullptr;
      if (step > 0 && is_model &&
          !std::ranges::all_of(session.program().tensors_with(TensorRole::input), fits))
        session = load_step();
      ran = session.run(batch_for(session.program()), request);
    });
    const Program& program = session.program();
    if (std::optional<TokenFigures>& figures = ran.report.tokens) {
      figures->steps[0].context = context_;
      figures->generated = options_.generate.has_value();
    }
    if (step == 0) {
      result.report = ran.report;
      result.first = {{}, ran.report, std::move(ran.dump)};
      request.dump = false;
      request.inspectors.clear();
    } else {
      result.report.append(ran.report);
    }
    if (options_.values) {
      collect(program, ran.outputs, step, result.outputs);
    } else {
      ran.outputs = joined_outputs(program, {});
    }
    take_over(program, ran.outputs);
  }
  return result;
}

void Sequence::collect(const Program& program, std::span<const Array> outputs, int64_t step,
                       std::vector<Array>& all) const {
  if (options_.generate) {
    const Array& token = outputs[token_output(program)];
    all = {step == 0 ? token : with_columns(all[0], token)};
    return;
  }
  const std::vector<Program::State> states = states_of(program);
  const bool has_steps = std::ranges::count(inputs_, true, &Input::varies) > 0;
  all.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [element, shape, data] = outputs[i];
    if (!has_steps || std::ranges::count(states, i, &Program::State::output) > 0) {
      if (step + 1 == steps()) all[i] = outputs[i];
      continue;
    }
    const bool joins = !adds_axis_ && !shape.empty() && shape[0] == 1;
    const Dims joined = Dims{steps()}.followed_by(shape.part(joins ? 1 : 0, shape.size()));
    if (step > 0 && joined != all[i].shape) {
      throw InputError(
          "{}: output {} has shape {} in step {}; accepted for what is no state: one shape",
          source_.path, i, bracketed(shape), step + 1);
    }
    all[i].element = element;
    all[i].shape = joined;
    all[i].data.insert(all[i].data.end(), data.begin(), data.end());
  }
}

}  // namespace tilesim
