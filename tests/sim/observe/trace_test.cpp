#include <nlohmann/json.hpp>
#include <sstream>

#include "models/top/core_design.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr std::string_view kTracedModel = "$E/shapes/model.tflite";

/// The small scratchpad makes transfers overlap, NVDLA has a pipelined array, and the odd clock has
/// cycles that are no whole number of nanoseconds.
constexpr std::array kMachines = {"", "--set scratchpad.size=4KiB --set clock_mhz=733",
                                  "-c nvdla-small",
                                  "--set sequencer.queue_depth=1 --set params.near_reach=0"};

int64_t nanoseconds(const Json& microseconds) {
  return std::llround(microseconds.get<double>() * 1000);
}
int64_t end_of(const Json& slice) { return nanoseconds(slice["ts"]) + nanoseconds(slice["dur"]); }

class Trace : public Command {
 protected:
  void run(std::string_view arguments, int status = 0) {
    ASSERT_EQ(tilesim(fmt::format("run {} --trace t.json --json r.json", arguments)), status)
        << err_;
    events_ = Json::parse(file("t.json"))["traceEvents"];
    if (status == 0) report_ = Json::parse(file("r.json"));
  }

  std::vector<Json> where(const char* key, const Json& value) const {
    std::vector<Json> found;
    for (const Json& event : events_) {
      if (event.value(key, Json()) == value) found.push_back(event);
    }
    return found;
  }

  std::string track_of(const Json& event) const {
    for (const Json& name : events_) {
      if (name["name"] == "thread_name" && name["tid"] == event["tid"]) return name["args"]["name"];
    }
    return "(no name)";
  }

  /// The slice that an end of an arrow lies in.
  Json slice_at(const Json& end) const {
    const int64_t at = nanoseconds(end["ts"]);
    for (const Json& slice : events_) {
      if (slice["ph"] != "X" || slice["tid"] != end["tid"]) continue;
      if (nanoseconds(slice["ts"]) <= at && at < end_of(slice)) return slice;
    }
    return nullptr;
  }

  /// A counter's values, each with its cycle at 500 MHz.
  std::vector<std::pair<int64_t, double>> counter(const std::string& name, const char* unit) const {
    std::vector<std::pair<int64_t, double>> values;
    for (const Json& event : where("ph", "C")) {
      if (event["name"] != name) continue;
      const double value = event["args"].at(unit);
      if (value != (values.empty() ? 0 : values.back().second)) {
        values.emplace_back(nanoseconds(event["ts"]) / 2, value);
      }
    }
    return values;
  }

  Json events_;
  Json report_;
};

TEST_F(Trace, SlicesOfATrackNeverOverlap) {
  std::set<std::string> with_overlapping_jobs;
  for (const char* machine : kMachines) {
    run(fmt::format("{} {}", kTracedModel, machine));
    std::map<int64_t, int64_t> ends;
    for (const Json& slice : where("ph", "X")) {
      EXPECT_GE(nanoseconds(slice["ts"]), std::exchange(ends[slice["tid"]], end_of(slice)))
          << slice;
      const Json& args = slice["args"];
      if (args.value("start", args["begin"]) < args["begin"]) {
        with_overlapping_jobs.insert(track_of(slice));
      }
    }
  }
  EXPECT_THAT(with_overlapping_jobs, ::testing::IsSupersetOf({"load", "matrix", "store"}));
}

TEST_F(Trace, SlicesAddUpToEachUnitsBusyAndStalledCycles) {
  for (const char* machine : kMachines) {
    run(fmt::format("{} {}", kTracedModel, machine));
    const double clock = report_["settings"]["clock_mhz"];
    std::map<std::pair<std::string, std::string>, int64_t> sums;
    for (const Json& slice : where("ph", "X")) {
      const int64_t cycles = slice["args"]["cycles"];
      sums[{track_of(slice), slice[slice["cat"] == "stall" ? "name" : "cat"]}] += cycles;
      EXPECT_NEAR(nanoseconds(slice["dur"]), cycles * 1000 / clock, 1) << slice;
    }
    for (const auto& [unit, figures] : report_["units"].items()) {
      EXPECT_EQ((sums[{unit, "busy"}]), figures["busy_cycles"]) << unit << ' ' << machine;
      for (const auto& [cause, cycles] : figures["stalled_cycles"].items()) {
        EXPECT_EQ((sums[{unit, cause}]), cycles) << unit << ' ' << cause << ' ' << machine;
      }
    }
  }
}

TEST_F(Trace, OperatorsHaveTheSpansOfTheReport) {
  run(kTracedModel);
  const std::vector<Json> spans = where("cat", "operator");
  ASSERT_EQ(spans.size(), report_["operators"].size());
  for (const Json& span : spans) {
    const Json& row = report_["operators"][span["args"]["operator"].get<size_t>()];
    EXPECT_EQ(span["name"], row["name"]);
    EXPECT_EQ(span["args"]["cycles"], row["span_cycles"]);
  }
}

TEST_F(Trace, AnArrowLeadsFromTheWorkBeforeEachSignalToTheWorkAfterItsWait) {
  work_.write("k.s", R"(
    .input x, int8, [1024]
    .output y, int8, [1024]
    li r1, 4
  next:
    load dst=r2, src=x + r2, shape=[256]
    signal from=load, to=vector
    wait from=load, to=vector
    vabs dst=r2, src=r2, shape=[256]
    signal from=vector, to=store
    wait from=vector, to=store
    store dst=y + r2, src=r2, shape=[256]
    addi r2, r2, 256
    loop r1, next
    halt)");
  run("k.s");
  const std::vector<Json> starts = where("ph", "s");
  const std::vector<Json> ends = where("ph", "f");
  ASSERT_EQ(starts.size(), ends.size());
  std::map<std::string, int> arrows;
  for (size_t i = 0; i < starts.size(); ++i) {
    ASSERT_EQ(starts[i]["id"], ends[i]["id"]);
    const Json from = slice_at(starts[i]);
    const Json to = slice_at(ends[i]);
    EXPECT_LE(end_of(from), nanoseconds(to["ts"]));
    // In the kernel, only the signal and the wait stand between the two.
    EXPECT_EQ(from["args"]["number"].get<int>() + 3, to["args"]["number"]);
    ++arrows[from["name"].get<std::string>() + " to " + to["name"].get<std::string>()];
  }
  EXPECT_THAT(arrows, ElementsAre(Pair("load to vabs", 4), Pair("vabs to store", 4)));
}

TEST_F(Trace, RatesAddUpToTheWorkAndQueuesEndEmpty) {
  run(kTracedModel);
  const auto area = [&](const char* name, const char* unit) {
    const auto values = counter(fmt::format("{}, rate", name), unit);
    double sum = 0;
    for (size_t i = 1; i < values.size(); ++i) {
      sum += values[i - 1].second * static_cast<double>(values[i].first - values[i - 1].first);
    }
    return sum;
  };
  const double rounding = report_["cycles"].get<double>() / 1000;  // rates have three decimals
  EXPECT_NEAR(area("matrix", "MACs a cycle"), report_["macs"], rounding);
  EXPECT_NEAR(area("load", "bytes a cycle") + area("params", "bytes a cycle"),
              report_["bytes_read"], 2 * rounding);
  EXPECT_NEAR(area("store", "bytes a cycle"), report_["bytes_written"], rounding);
  for (const char* unit : {"load", "matrix", "vector", "store", "params"}) {
    const auto depths = counter(fmt::format("{}, queue", unit), "instructions");
    ASSERT_FALSE(depths.empty()) << unit;
    EXPECT_EQ(depths.back().second, 0) << unit;
  }
}

TEST_F(Trace, TheScratchpadHoldsATileFromItsWriteToItsLastRead) {
  work_.write("k.s", R"(
    .input x, int8, [256]
    .output y, int8, [64]
    load dst=0, src=x, shape=[256]
    signal from=load, to=vector
    wait from=load, to=vector
    vabs dst=1024, src=0, shape=[64]
    vabs dst=1024, src=1024, shape=[64]
    signal from=vector, to=store
    wait from=vector, to=store
    store dst=y, src=1024, shape=[64]
    halt)");
  run("k.s");
  std::map<std::string, std::pair<int64_t, int64_t>> first;
  for (const Json& slice : where("cat", "busy")) {
    first.try_emplace(track_of(slice), slice["args"]["begin"], end_of(slice) / 2);
  }
  // Only a quarter of what was loaded is ever read, and work in place takes no more room.
  EXPECT_THAT(counter("scratchpad, loaded", "bytes"),
              ElementsAre(Pair(first["load"].first, 256), Pair(first["load"].second, 64),
                          Pair(first["vector"].second, 0)));
  EXPECT_THAT(counter("scratchpad, computed", "bytes"),
              ElementsAre(Pair(first["vector"].first, 64), Pair(first["store"].second, 0)));
  EXPECT_THAT(counter("scratchpad, constants", "bytes"), IsEmpty());
}

TEST_F(Trace, ItChangesNeitherTheReportNorTheOutputs) {
  ASSERT_EQ(tilesim(fmt::format("run {} --json -", kTracedModel)), 0);
  const std::string plain = out_;
  run(fmt::format("{} -i $E/shapes/input_0.npy -o out --html page.html", kTracedModel));
  EXPECT_EQ(file("r.json"), plain);
  EXPECT_EQ(file("out/output_0.npy"), expected_output());
}

TEST_F(Trace, ItIsKeptAndWellFormedAfterAFault) {
  run(fmt::format("{} --max-cycles 2000 --html page.html", kTracedModel), 3);
  EXPECT_FALSE(where("name", "mconv").empty());
  EXPECT_THAT(work_.contents(), ElementsAre("t.json"));
}

TEST_F(Trace, OtherExtensionsAreRefused) {
  EXPECT_EQ(tilesim(fmt::format("run {} --trace t.fst", kTracedModel)), 2);
  EXPECT_THAT(err_, HasSubstr("--trace is 't.fst'; accepted: a name that ends in .json or .vcd"));
  EXPECT_THAT(work_.contents(), IsEmpty());
}

constexpr std::string_view kAwkwardNames = R"(
  .operator "a\"},\\ $end\x0a#5 \x1b[2J\xff", op="$end \""
  nop
  halt)";

TEST_F(Trace, NamesAreOnlyText) {
  work_.write("k.s", kAwkwardNames);
  run("k.s");
  const Json span = where("cat", "operator").at(0);
  EXPECT_EQ(span["name"], "a\"},\\ $end?#5 ?[2J?");
  EXPECT_EQ(span["args"]["op"], "$end \"");
}

/// What GTKWave's converters make of a dump.
class Waves : public Command {
 protected:
  void run(std::string_view arguments) {
    ASSERT_EQ(tilesim(fmt::format("run {} --trace t.vcd --json r.json", arguments)), 0) << err_;
    report_ = Json::parse(file("r.json"));
    const std::string convert =
        fmt::format("cd '{}' && vcd2fst t.vcd t.fst && fst2vcd t.fst >back.vcd", work_.path(""));
    ASSERT_EQ(std::system(convert.c_str()), 0) << "these come with the package gtkwave";

    changes_.clear();
    std::istringstream words(file("back.vcd"));
    std::map<std::string, std::string> names;
    std::string scope;
    std::string word;
    while (words >> word && word != "$enddefinitions") {
      if (word == "$scope") words >> word >> scope;
      if (std::string code; word == "$var" && words >> word >> word >> code >> word) {
        names[code] = fmt::format("{}.{}", scope, word);
      }
    }
    for (int64_t time = 0; words >> word;) {
      if (word[0] == '#') time = std::stoll(word.substr(1));
      if (word[0] == '0' || word[0] == '1')
        changes_[names.at(word.substr(1))][time] = word[0] - '0';
      if (std::string code; word[0] == 'b' && words >> code) {
        changes_[names.at(code)][time] = std::stoll(word.substr(1), nullptr, 2);
      }
    }
  }

  int64_t cycles_at(const std::string& wire, int64_t wanted) const {
    int64_t sum = 0;
    std::pair<int64_t, int64_t> last = {0, 0};
    for (const auto& [time, value] : changes_.at(wire)) {
      const int64_t cycle = changes_.at("tilesim.cycle").at(time);
      if (last.second == wanted) sum += cycle - last.first;
      last = {cycle, value};
    }
    return sum;
  }

  Json report_;
  /// For each wire, its values by picosecond.
  std::map<std::string, std::map<int64_t, int64_t>> changes_;
};

TEST_F(Waves, GtkwaveReadsEachUnitsBusyAndStalledCycles) {
  for (const char* machine : kMachines) {
    run(fmt::format("{} {}", kTracedModel, machine));
    for (const auto& [unit, figures] : report_["units"].items()) {
      EXPECT_EQ(cycles_at(unit + ".busy", 1), figures["busy_cycles"]) << unit << ' ' << machine;
      for (const auto& [stall, cause_name] : standard_core().units().stalls()) {
        const int cause = static_cast<int>(stall);
        EXPECT_EQ(cycles_at(unit + ".stall", cause + 1), figures["stalled_cycles"][cause_name]);
      }
    }
    const auto [time, cycle] = *changes_.at("tilesim.cycle").rbegin();
    EXPECT_EQ(cycle, report_["cycles"]);
    EXPECT_NEAR(time, report_["latency_ms"].get<double>() * 1e9, 1);
  }
}

TEST_F(Waves, TimeOnlyRises) {
  run(fmt::format("{} {}", kTracedModel, kMachines[1]));
  std::istringstream lines(file("t.vcd"));
  int64_t last = -1;
  for (std::string line; std::getline(lines, line);) {
    if (line[0] != '#') continue;
    const int64_t time = std::stoll(line.substr(1));
    ASSERT_GT(time, std::exchange(last, time));
  }
  EXPECT_GT(last, 0);
}

TEST_F(Waves, NamesAreOnlyText) {
  work_.write("k.s", kAwkwardNames);
  run("k.s");
  EXPECT_THAT(file("t.vcd"),
              HasSubstr("$comment operator 0: ?end \" a\"},\\ ?end?#5 ?[2J? $end\n"));
  EXPECT_EQ(cycles_at("sequencer.opcode", static_cast<int>(Opcode::nop)), 1);
}

}  // namespace
}  // namespace tilesim::test
