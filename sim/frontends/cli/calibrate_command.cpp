#include "isa/base/text.h"
#include "isa/config/settings_file.h"
#include "sim/explore/calibration/calibration_report.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/study_progress.h"
#include "sim/io/output_files.h"

namespace tilesim::cli {
namespace {

/// The one machine that the fitted values complete.
MachineChoice common_machine(MachineChoice machine, std::span<const Measurement> rows) {
  if (machine.config) return machine;
  for (const Measurement& row : rows) {
    if (row.config == rows[0].config) continue;
    throw InputError(
        "{}: its config differs from the first row's; accepted with -o: one for all rows, or -c",
        row.place);
  }
  machine.config = rows[0].config;
  return machine;
}

}  // namespace

void calibrate(const Arguments& arguments) {
  if (arguments.output == "-") throw InputError("-o is '-'; accepted: a file");
  const std::vector<Measurement> rows = read_measurements(arguments.file);
  MachineChoice machine;
  const OutputFiles planned(files_read(arguments));
  if (arguments.output) {
    machine = common_machine(arguments.machine, rows);
    OutputFiles(files_read(arguments, machine.files()))
        .require_replaceable(*arguments.output, result::kSettings);
  }
  const bool saves_json = arguments.json.value_or("-") != "-";
  if (saves_json) planned.require_replaceable(*arguments.json, result::kCalibration);

  const Calibration found = [&] {
    StudyProgress progress;
    return tilesim::calibrate({rows, arguments.studying.axes, session_options(arguments),
                               folds_of(arguments.studying.folds), processes_of(arguments),
                               progress.listener()});
  }();
  OutputFiles files(files_read(arguments, found.files_read));
  if (arguments.output) {
    for (const auto& [key, value, others] : found.values)
      machine.changes.push_back(fmt::format("{}={}", key, value));
    files.add(*arguments.output, bytes_of(to_toml(machine.applied_to())), result::kSettings);
  }
  if (saves_json)
    files.add(*arguments.json, bytes_of(calibration_json(found, rows)), result::kCalibration);
  files.commit();
  print(arguments.json == "-" ? calibration_json(found, rows) : calibration_text(found, rows));
}

}  // namespace tilesim::cli
