#include "isa/assembly/disassembler.h"
#include "sim/frontends/op/results.h"
#include "sim/observe/report/columns.h"

namespace tilesim {
namespace {

std::string real_text(Real value) {
  return std::isnan(value) ? "nan" : fmt::format("{:.7g}", static_cast<double>(value));
}
std::string error_text(Real value) { return fmt::format("{:.4g}", static_cast<double>(value)); }

template <class Item>
std::string first_few(size_t count, Item item) {
  Cells items;
  for (size_t i = 0; i < std::min(count, kFirstFew); ++i) items.push_back(item(i));
  return join(items) + (count > kFirstFew ? ", ..." : "");
}

template <class Number>
std::string first_few(const std::vector<Number>& values) {
  return first_few(values.size(), [&](size_t i) { return fmt::format("{}", values[i]); });
}

struct Shown {
  const Tensor& tensor;
  StoredValues stored;

  Shown(const ReferenceComparison& comparison, TensorId id)
      : tensor(comparison.graph.tensors[id]), stored(comparison.graph, id, comparison.values) {}

  [[nodiscard]] bool quantized() const { return !tensor.type.quantization.scales.empty(); }
  [[nodiscard]] std::string value(size_t i) const {
    return is_float(tensor.type.element) ? fmt::format("{}", static_cast<float>(stored[i]))
                                         : std::to_string(static_cast<int64_t>(stored[i]));
  }
  [[nodiscard]] std::string real(Real code, size_t i) const {
    return real_text((code - zero_at(tensor.type, i)) * scale_at(tensor.type, i));
  }

  [[nodiscard]] std::string type() const {
    const auto& [scales, zeros, axis] = tensor.type.quantization;
    std::string text = describe(tensor.type.element, tensor.type.shape);
    if (scales.size() == 1) text += fmt::format(", scale {}, zero point {}", scales[0], zeros[0]);
    if (scales.size() > 1) {
      text += fmt::format(", scales [{}], zero points [{}] along axis {}", first_few(scales),
                          first_few(zeros), axis);
    }
    return text;
  }

  void add_titles(Cells& row) const {
    if (quantized()) row.push_back(tensor.name + " code");
    row.push_back(tensor.name);
  }
  void add_cells(Cells& row, size_t i) const {
    row.push_back(value(i));
    if (quantized()) row.push_back(real(stored[i], i));
  }
};

std::string operand_text(const Shown& operand) {
  const size_t count = operand.stored.size();
  if (operand.tensor.data && !operand.quantized()) {
    return fmt::format("{}: {} = {}\n", operand.tensor.name, operand.type(),
                       preview(operand.tensor.type.element, *operand.tensor.data));
  }
  std::string text = fmt::format("{}: {}\n  {} {}\n", operand.tensor.name, operand.type(),
                                 operand.quantized() ? "codes " : "values",
                                 first_few(count, [&](size_t i) { return operand.value(i); }));
  if (!operand.quantized()) return text;
  const auto real = [&](size_t i) { return operand.real(operand.stored[i], i); };
  return text + fmt::format("  real   {}\n", first_few(count, real));
}

/// A row for each of the first elements and for the worst. An input of equal shape is shown too.
std::string element_table(const ReferenceComparison& comparison, const CheckedTensor& checked,
                          const Shown& result) {
  const Dims& shape = result.tensor.type.shape;
  std::vector<Shown> columns;
  for (const std::optional<TensorId> id : comparison.graph.nodes[checked.node].inputs) {
    const Tensor& input = comparison.graph.tensors[*id];
    if (!input.data && input.type.shape == shape) columns.emplace_back(comparison, *id);
  }
  columns.push_back(result);

  std::vector<Cells> rows = {{"index"}};
  for (const Shown& column : columns) column.add_titles(rows[0]);
  rows[0].insert(rows[0].end(), {"exact", "error", "bound"});
  const auto add_row = [&](size_t i, const Expected& expected, const std::string& label) {
    Cells& row = rows.emplace_back(Cells{label + index_text(shape, i)});
    for (const Shown& column : columns) column.add_cells(row, i);
    row.insert(row.end(),
               {result.real(expected.ideal, i), error_text(expected.error(result.stored[i])),
                error_text(expected.bound())});
  };
  for (size_t i = 0; i < std::min(result.stored.size(), kFirstFew); ++i)
    add_row(i, checked.expected[i], "");
  if (result.stored.size() > kFirstFew)
    add_row(*checked.verdict.worst, checked.verdict.at_worst, "worst ");
  for (Cells& row : rows) row[0].insert(0, "  ");
  return in_columns(rows, /*left=*/1);
}

std::string result_text(const ReferenceComparison& comparison, const CheckedTensor& checked) {
  const Node& node = comparison.graph.nodes[checked.node];
  const Shown result(comparison, checked.id);
  const auto name = [&](std::optional<TensorId> id) { return comparison.graph.tensors[*id].name; };
  const auto count = std::ssize(result.stored);
  const Verdict& verdict = checked.verdict;
  return fmt::format(
      "\n{} = {}({}): {}\n{}  {} of {} within the bound{}{}\n", result.tensor.name,
      name_of(node.kind), join(node.inputs, ", ", name), result.type(),
      element_table(comparison, checked, result), with_commas(count - verdict.failures),
      with_commas(count),
      verdict.saturated > 0 ? fmt::format(", {} saturated", with_commas(verdict.saturated)) : "",
      result.quantized() ? "; errors and bounds are in steps of the scale" : "");
}

std::string block_text(const BlockDecl& declared) {
  const std::vector<BlockField>& fields = declared.block.layout().fields;
  std::string text =
      fmt::format("\nparameter block {} at {:#x}\n", declared.name, declared.address.value);
  for (size_t i = 0; i < fields.size(); ++i) {
    text += fmt::format("  {:<15} {:>11}  {}\n", fields[i].name, declared.block.values()[i],
                        fields[i].meaning);
  }
  return text;
}

std::string cost_text(const Report& report) {
  const auto line = [](const std::string& label, const OperatorStats& stats) {
    return fmt::format("{}{} cycles = {} compute + {} traffic + {} setup\n", label,
                       with_commas(stats.cycles().count), with_commas(stats.compute.count),
                       with_commas(stats.traffic.count), with_commas(stats.setup.count));
  };
  std::string text = '\n' + line("", report.total());
  for (const auto& [declared, stats] : report.operators) {
    if (report.operators.size() > 1) text += line("  " + declared.op + ": ", stats);
  }
  return text + fmt::format("{} instructions executed; parameter loads: {} near, {} far\n",
                            with_commas(report.total().instructions), report.near_loads,
                            report.far_loads);
}

}  // namespace

std::string to_text(const ReferenceComparison& comparison) {
  std::string text;
  for (const std::optional<TensorId> id : comparison.graph.nodes[0].inputs) {
    text += operand_text({comparison, *id});
  }
  for (const auto& [name, values] : comparison.stages) {
    text += fmt::format("stage {}: {} = {}\n", name, describe(values.element, values.shape),
                        preview(values.element, values.data));
  }
  for (const CheckedTensor& checked : comparison.checked) text += result_text(comparison, checked);
  for (const BlockDecl& block : comparison.program.blocks) text += block_text(block);
  return text + cost_text(comparison.report);
}

std::vector<std::string> instruction_lines(const Program& program) {
  const std::string text = disassemble(program);
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with('.')) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace tilesim
