#include "sim/trial/accuracy.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

void include(Accuracy& row, const Accuracy& part) {
  row.elements += part.elements;
  row.saturated += part.saturated;
  row.max_error_steps = std::max(row.max_error_steps, part.max_error_steps);
  if (part.snr_db) row.snr_db = std::min(row.snr_db.value_or(*part.snr_db), *part.snr_db);
}

std::string figure(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

}  // namespace

Accuracy accuracy_of(const TensorType& type, const Expectation& expected,
                     std::span<const Real> stored) {
  Accuracy accuracy{std::ssize(stored)};
  Real largest = 0;
  Real signal = 0;
  Real noise = 0;
  for (size_t i = 0; i < stored.size(); ++i) {
    accuracy.saturated += expected[i].saturated ? 1 : 0;
    const Real error = stored[i] - expected[i].ideal;
    if (!std::isfinite(error)) continue;
    const Real scale = scale_at(type, i);
    const Real real = (expected[i].ideal - zero_at(type, i)) * scale;
    largest = std::max(largest, std::fabs(error));
    signal += real * real;
    noise += error * scale * error * scale;
  }
  if (!is_float(type.element)) accuracy.max_error_steps = largest;
  if (noise > 0 && signal > 0) accuracy.snr_db = 10 * std::log10(signal / noise);
  return accuracy;
}

std::vector<std::optional<Accuracy>> accuracy_by_row(const Trial& trial) {
  std::map<std::string_view, size_t> producers;
  for (const TensorDecl& tensor : trial.program.tensors) {
    if (tensor.producer) producers.emplace(tensor.id, *tensor.producer);
  }
  std::vector<std::optional<Accuracy>> rows(trial.program.operators.size());
  for (const CheckedTensor& checked : trial.checked) {
    std::optional<Accuracy>& row = rows[producers.at(trial.graph.tensors[checked.id].id)];
    include(row ? *row : row.emplace(), checked.accuracy);
  }
  return rows;
}

std::vector<std::optional<Accuracy>> accuracy_of_first_run(const Workload& model,
                                                           const Batch& batch,
                                                           const CompileOptions& options) {
  const Graph& graph = model.graph.value();
  TensorValues inputs;
  for (auto id = graph.inputs.begin(); const ByteView bytes : batch.inputs_of(0)) {
    const TensorType& type = graph.tensors[*id].type;
    inputs[*id++] = {type.element, type.shape, copy_of(bytes)};
  }
  RunOptions running;
  running.max_instructions = INT64_MAX;  // the run itself has ended
  return accuracy_by_row(
      run_trial(graph, inputs, model.machine, options, running, Keep::first_failure));
}

std::string accuracy_table(const Report& report) {
  if (report.accuracy.empty()) return "";
  const size_t numbers = std::to_string(report.accuracy.size() - 1).size();
  size_t ops = 2;
  for (const OperatorReport& row : report.operators) {
    ops = std::max(ops, printable(row.declared.op).size());
  }
  const auto line = [&](const auto&... cells) {
    return fmt::format("{2:<{0}}  {3:<{1}}  {4:>11}  {5:>11}  {6:>9}  {7:>6}\n", numbers, ops,
                       cells...);
  };
  std::string text = '\n' + line("#", "op", "elements", "saturated", "max error", "SNR dB");
  for (size_t i = 0; i < report.accuracy.size(); ++i) {
    if (const std::optional<Accuracy>& row = report.accuracy[i]) {
      text += line(i, printable(report.operators[i].declared.op), with_commas(row->elements),
                   with_commas(row->saturated), figure(row->max_error_steps, 3),
                   figure(row->snr_db, 1));
    }
  }
  return text +
         "errors are in steps of the scale, against real arithmetic on each operator's own "
         "inputs\n\n";
}

}  // namespace tilesim
