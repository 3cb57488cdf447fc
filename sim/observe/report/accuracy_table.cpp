#include "isa/base/text.h"
#include "sim/observe/report/report.h"

namespace tilesim {
namespace {

std::string figure(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

}  // namespace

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
