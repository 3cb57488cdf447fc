#include <filesystem>
#include <nlohmann/json.hpp>

#include "sim/io/npy.h"
#include "tests/support/study_command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;

class StudiesOfARun : public StudyCommand {
 protected:
  Json report(const std::string& arguments) {
    EXPECT_EQ(tilesim("run --json - " + arguments), 0) << err_;
    return Json::parse(out_);
  }

  /// The first pictures, each as a file. Picture i is of class i % 4.
  void write_folder(const std::string& folder, const std::vector<std::string>& names) {
    std::filesystem::create_directory(work_.path(folder));
    const Array all = read_input(source_path("examples/shapes/pictures.npy")).array;
    const Dims shape = all.shape.part(1, 4);
    for (size_t i = 0; i < names.size(); ++i) {
      const Bytes codes =
          copy_of(std::span(all.data).subspan(i * shape.product(), shape.product()));
      work_.write(folder + '/' + names[i], as_text(format_npy({all.element, shape, codes})));
    }
  }

  Ints predictions(const std::string& output) {
    const Ints scores = values_of(read_input(work_.path(output)).array);
    Ints classes;
    for (auto run = scores.begin(); run != scores.end(); run += 4) {
      classes.push_back(std::max_element(run, run + 4) - run);
    }
    return classes;
  }
};

TEST_F(StudiesOfARun, WhatIfRanksWhatSeparateRunsSave) {
  const std::string slow =
      "m.tflite --set memory.bytes_per_cycle=0.25GB/s --set memory.latency=33 ";
  const Json base = report(slow + "--what-if");
  std::map<std::string, std::string> tried;
  int64_t most = INT64_MAX;
  for (const Json& change : base["what_if"]) {
    const std::string key = change["setting"];
    tried[key] = change["to"];
    const Json other = report(fmt::format("{} --set {}={}", slow, key, tried[key]));
    EXPECT_EQ(change["cycles_saved"],
              base["cycles"].get<int64_t>() - other["cycles"].get<int64_t>());
    EXPECT_EQ(change["area_added_mm2"],
              other["area_mm2"].get<double>() - base["area_mm2"].get<double>());
    EXPECT_LE(change["cycles_saved"], std::exchange(most, change["cycles_saved"]));
  }
  EXPECT_EQ(base["what_if"][0]["setting"], "memory.bytes_per_cycle");
  EXPECT_EQ(tried["memory.bytes_per_cycle"], "0.5GB/s");
  EXPECT_EQ(tried["memory.latency"], "16");
  EXPECT_EQ(tried["scratchpad.size"], "524288");
  EXPECT_FALSE(tried.contains("constants.latency"));
}

TEST_F(StudiesOfARun, WhatIfLeavesOutWhatAProgramCannotUse) {
  ASSERT_EQ(tilesim("compile m.tflite -o m.tsp"), 0);
  ASSERT_EQ(tilesim("run m.tsp --what-if --timing-only"), 0);
  EXPECT_THAT(out_, HasSubstr("matrix.cols"));
  EXPECT_THAT(out_, ::testing::Not(HasSubstr("scratchpad.size")));
}

TEST_F(StudiesOfARun, QualityIsThatOfTheWrittenOutputsInRunAndSweep) {
  const std::string labelled = "m.tflite -i $E/shapes/pictures.npy --labels $E/shapes/labels.txt ";
  // TFLite gets all of these pictures right.
  EXPECT_EQ(report(labelled + "-o wide")["quality"],
            Json::parse(R"({"top1_percent": 100, "top5_percent": 100, "changed_predictions": 0,
                            "changed_outputs": 0, "snr_db": null})"));
  const Json quality = report(labelled + "-o narrow --set numerics.accumulator_bits=16")["quality"];
  const Ints wide = predictions("wide/output_0.npy");
  const Ints narrow = predictions("narrow/output_0.npy");
  int64_t changed = 0;
  for (size_t i = 0; i < wide.size(); ++i) changed += wide[i] == narrow[i] ? 0 : 1;
  ASSERT_GT(changed, 0);
  EXPECT_EQ(quality["changed_predictions"], changed);
  EXPECT_EQ(quality["top1_percent"], 100 * static_cast<double>(32 - changed) / 32);

  ASSERT_EQ(tilesim("sweep " + labelled +
                    "--vary numerics.accumulator_bits=16,24 --vary vector.lanes=8,16 "
                    "--limit top1_percent=100 --csv s.csv"),
            0);
  EXPECT_THAT(out_, HasSubstr("within the limits: numerics.accumulator_bits=24 vector.lanes=8\n"));
  for (const auto& figure : quality.items()) {
    EXPECT_EQ(std::stod(records(file("s.csv"))[1].at(figure.key())), figure.value().get<double>());
  }
}

TEST_F(StudiesOfARun, AFolderIsABatchInTheOrderOfItsNames) {
  write_folder("in", {"c.npy", "a.npy", "b.npy"});
  work_.write("in/labels.txt", "1\n2\n3\n");
  work_.write("named.txt", "c.png 0\r\nunused.png 3\n\nb 2\nin/a.npy\t1\n");
  work_.write("labels.npy", as_text(format_npy(array_of(DataType::int64, {3}, {1, 0, 3}))));
  const auto top1 = [&](const std::string& labels) {
    return report("m.tflite -i in -o out --labels " + labels)["quality"]["top1_percent"];
  };
  EXPECT_EQ(top1("in/labels.txt"), 200.0 / 3);
  EXPECT_EQ(top1("named.txt"), 100);
  EXPECT_EQ(top1("labels.npy"), 100.0 / 3);
  EXPECT_EQ(predictions("out/output_0.npy"), (Ints{1, 2, 0}));
}

TEST_F(StudiesOfARun, RefusesLabelsAndFoldersThatDoNotMatch) {
  write_folder("in", {"a.npy", "b.npy"});
  write_folder("numbered", {"9.npy", "10.npy"});
  write_folder("empty", {});
  write_folder("mixed", {"a.npy"});
  work_.write("mixed/b.npy", expected_output());
  for (const auto& [more, labels, message] :
       {std::tuple{"in", "0\n", "found 1 label; accepted: 2"},
        {"in", "0\n4\n", "a label is 4; accepted: 0 to 3"},
        {"in", "0\ncat\n", "line 2: found 'cat'"},
        {"in", "0\nb 1\n", "line 2: found 'b 1'"},
        {"in", "a,0,3\nb,1,3\n", "accepted without a header"},
        {"in/a.npy", "id,label\n1,0\n0,1\n", "'0' is out of order"},
        {"in", "a 0\n", "in/b.npy has no label"},
        {"in", "a 0\na 1\n", "has a label already"},
        {"in/a.npy", "a 0\n", "without a folder"},
        {"numbered", "0\n1\n", "is in doubt"},
        {"empty", "0\n", "no .npy file"},
        {"mixed", "0\n1\n", "mixed/b.npy: found int8[1, 4]"},
        {"in --timing-only", "0\n1\n", "--labels needs values"},
        {"in --json labels.txt", "0\n1\n", "also an input"},
        {"in --json in/a.npy", "0\n1\n", "also an input"}}) {
    work_.write("labels.txt", labels);
    EXPECT_EQ(tilesim(fmt::format("run m.tflite --labels labels.txt -i {}", more)), 2) << message;
    EXPECT_THAT(err_, HasSubstr(message));
  }
}

/// The figures that a page shows depend on the compiler's choices, so only its commands are held.
void run_commands_of(const std::string& page_path, const std::string& folder) {
  const TemporaryFolder work;
  std::filesystem::copy(source_path(folder), work.path(""));
  const std::string page = read_text(source_path(page_path));
  std::string script;
  bool continued = false;
  for (const std::string_view line : pieces(page, '\n')) {
    if (!continued && !line.starts_with("$ ")) continue;
    script += fmt::format("{}\n", line.substr(2));
    continued = line.ends_with('\\');
  }
  ASSERT_THAT(script, HasSubstr("tilesim sweep"));
  const std::string line = fmt::format(
      "cd '{}' && PATH='{}':$PATH sh -ex '{}' >printed 2>&1", work.path(""),
      std::filesystem::path(TILESIM_COMMAND).parent_path().string(), work.write("page.sh", script));
  EXPECT_EQ(std::system(line.c_str()), 0) << read_text(work.path("printed"));
}

TEST(StudiesPage, ItsCommandsWork) { run_commands_of("docs/design/studies.md", "examples/shapes"); }

TEST(LanguageModelsPage, ItsCommandsWork) {
  run_commands_of("docs/run/language-models.md", "examples/llm");
}

}  // namespace
}  // namespace tilesim::test
