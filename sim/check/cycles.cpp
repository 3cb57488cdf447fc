#include "sim/check/cycles.h"

#include "isa/base/file.h"
#include "sim/check/json_reading.h"

namespace tilesim {
namespace {

using json::Json;

std::string key_of(size_t cause) { return fmt::format("{}_cycles", kCauseNames.at(cause)); }

RunCycles run_from(const Json& object) {
  RunCycles run{.cycles = json::count(object, "cycles")};
  for (const Json& row : json::checked(
           object, "operators", [](const Json& value) { return value.is_array(); }, "a list")) {
    with_context(fmt::format("operator {}", run.operators.size()), [&] {
      OperatorCycles& own = run.operators.emplace_back(
          OperatorCycles{json::text(row, "name"), json::text(row, "op")});
      for (size_t cause = 0; cause < own.causes.size(); ++cause) {
        own.causes.at(cause) = json::count(row, key_of(cause));
      }
    });
  }
  for (const auto& setting : json::member(object, "settings").items()) {
    run.settings[setting.key()] = json::text_of(setting.value());
  }
  return run;
}

Baseline baseline_from(const Json& object) {
  const Json& cases = json::checked(
      object, "cases", [](const Json& value) { return value.is_object(); },
      "an object, as in a baseline that --update wrote");
  Baseline baseline{json::amount(object, "tolerance_percent")};
  for (const auto& entry : cases.items()) {
    baseline.cases[entry.key()] = with_context(fmt::format("case '{}'", printable(entry.key())),
                                               [&] { return run_from(entry.value()); });
  }
  return baseline;
}

template <class Convert>
auto read_as(const std::string& path, Convert convert) {
  const Bytes file = read_file(path);
  return with_context(path, [&] { return convert(json::parse(as_text(file))); });
}

std::string line_of(const OperatorCycles& row) {
  std::string line = fmt::format(R"(        {{"name": {}, "op": {})", json::text_of(row.name),
                                 json::text_of(row.op));
  for (size_t cause = 0; cause < row.causes.size(); ++cause) {
    line += fmt::format(R"(, "{}": {})", key_of(cause), row.causes.at(cause));
  }
  return line + '}';
}

}  // namespace

RunCycles parse_report(std::string_view text) { return run_from(json::parse(text)); }

Baseline read_baseline(const std::string& path) { return read_as(path, baseline_from); }

std::variant<RunCycles, Baseline> read_cycles(const std::string& path) {
  return read_as(path, [](const Json& object) -> std::variant<RunCycles, Baseline> {
    if (object.contains("cases")) return baseline_from(object);
    return run_from(object.contains("report") ? object["report"] : object);  // `op` nests it
  });
}

std::string to_json(const Baseline& baseline) {
  const auto entry = [](const auto& named) {
    return fmt::format(
        "    {}: {{\n      \"cycles\": {},\n      \"operators\": [\n{}\n      ]\n    }}",
        json::text_of(named.first), named.second.cycles,
        join(named.second.operators, ",\n", line_of));
  };
  return fmt::format(
      "{{\n  \"schema\": 1,\n  \"tolerance_percent\": {},\n  \"cases\": {{\n{}\n  }}\n}}\n",
      baseline.tolerance_percent, join(baseline.cases, ",\n", entry));
}

}  // namespace tilesim
