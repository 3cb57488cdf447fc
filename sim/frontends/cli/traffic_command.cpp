#include "sim/explore/traffic_report.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/io/output_files.h"

namespace tilesim::cli {

void traffic(const Arguments& arguments) {
  const Settings machine = arguments.machine.applied_to();
  const TrafficResult result = run_traffic(parse_streams(arguments.streams), machine);
  if (arguments.json == "-") return print(traffic_json(result, machine));
  if (arguments.json) {
    OutputFiles files(arguments.machine.files());
    files.add(*arguments.json, bytes_of(traffic_json(result, machine)), result::kTraffic);
    files.commit();
  }
  print(traffic_table(result, arguments.streams, machine));
}

}  // namespace tilesim::cli
