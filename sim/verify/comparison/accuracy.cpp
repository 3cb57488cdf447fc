#include "sim/verify/comparison/accuracy.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

void include(Accuracy& row, const Accuracy& part) {
  row.elements += part.elements;
  row.saturated += part.saturated;
  row.max_error_steps = std::max(row.max_error_steps, part.max_error_steps);
  if (part.snr_db) row.snr_db = std::min(row.snr_db.value_or(*part.snr_db), *part.snr_db);
}

}  // namespace

void AccuracyMeter::add(size_t element, const Expected& expected, Real stored) {
  saturated_ += expected.saturated ? 1 : 0;
  const Real error = stored - expected.ideal;
  if (!std::isfinite(error)) return;
  const Real scale = scale_at(type_, element);
  const Real real = (expected.ideal - zero_at(type_, element)) * scale;
  largest_ = std::max(largest_, std::fabs(error));
  signal_ += real * real;
  noise_ += error * scale * error * scale;
}

Accuracy AccuracyMeter::result() const {
  Accuracy accuracy{.elements = type_.shape.product(), .saturated = saturated_};
  if (!is_float(type_.element)) accuracy.max_error_steps = largest_;
  if (noise_ > 0 && signal_ > 0) accuracy.snr_db = 10 * std::log10(signal_ / noise_);
  return accuracy;
}

std::vector<std::optional<Accuracy>> accuracy_by_row(const ReferenceComparison& comparison) {
  std::map<std::string_view, size_t> producers;
  for (const TensorDecl& tensor : comparison.program.tensors) {
    if (tensor.producer) producers.emplace(tensor.id, *tensor.producer);
  }
  std::vector<std::optional<Accuracy>> rows(comparison.program.operators.size());
  for (const CheckedTensor& checked : comparison.checked) {
    std::optional<Accuracy>& row = rows[producers.at(comparison.graph.tensors[checked.id].id)];
    include(row ? *row : row.emplace(), checked.accuracy);
  }
  return rows;
}

void require_real_arithmetic(const Session& session) {
  const Program& program = session.program();
  if (session.graph() != nullptr && program.has_values()) return;
  throw InputError("{}: this is {}; accepted with --accuracy: a model", session.path(),
                   program.offload              ? "compiled already"
                   : session.graph() == nullptr ? "a program"
                                                : "without its weights");
}

std::vector<std::optional<Accuracy>> accuracy_of_first_run(const Session& model) {
  const Graph& graph = *model.graph();
  TensorValues inputs;
  for (auto id = graph.inputs.begin(); const ByteView bytes : model.batch().inputs_of(0)) {
    const TensorType& type = graph.tensors[*id].type;
    inputs[*id++] = {type.element, type.shape, copy_of(bytes)};
  }
  RunOptions running;
  running.max_instructions = INT64_MAX;  // the run itself has ended
  return accuracy_by_row(compare_with_reference(graph, inputs, model.machine(),
                                                model.compile_options(), running, Keep::first_few));
}

}  // namespace tilesim
