// Users' instructions, in a command that is built with the example's and probes_extension.cpp.

#include <tilesim/extension.h>

#include <nlohmann/json.hpp>

#include "isa/assembly/assembler.h"
#include "sim/io/npy.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using nlohmann::json;
using ::testing::Not;

class Extended : public Command {
 protected:
  int extended(std::string_view arguments, std::string_view mistake = "") {
    return shell(fmt::format("TILESIM_TEST_MISTAKE={} '{}' {}", mistake, TILESIM_EXTENDED_COMMAND,
                             arguments));
  }

  /// The example kernel, with one piece of it replaced.
  void write_kernel(std::string_view piece = "halt", std::string_view replacement = "halt") {
    std::string text = read_text(source_path("examples/extension/distances.s"));
    work_.write("k.s", text.replace(text.find(piece), piece.size(), replacement));
  }

  void write_probe(std::string_view code, std::string_view result) {
    work_.write("p.s", fmt::format(R"(
      .extension probes
      .output y, {}
      .buffer b, 64
      {}
      signal vector, matrix
      wait vector, matrix
      signal matrix, store
      wait matrix, store
      store y, b, [{}]
      halt)",
                                   result, code, result.ends_with("[4]") ? 4 : 1));
  }
  void write_dot_product() {
    write_probe(R"(
      vfill b, 1.5, [16], type=float32
      signal vector, matrix
      wait vector, matrix
      m.dot b, b, b + 32, [8], type=float32)",
                "float32, [1]");
  }

  Ints output() const { return values_of(parse_npy(bytes_of(file("out/output_0.npy")))); }
};

TEST_F(Extended, TheExampleGivesWhatAPlainLoopDoesInItsOwnCycles) {
  Random random(1);
  const Ints codes = random.codes(DataType::uint8, 8 * 48);
  const Ints query = random.codes(DataType::uint8, 48);
  Ints distances(8);
  for (int bit = 0; bit < 8 * 384; ++bit) {
    distances[bit / 384] += (codes[bit / 8] >> bit % 8 & 1) != (query[bit / 8 % 48] >> bit % 8 & 1);
  }
  work_.write("c.npy", as_text(format_npy(array_of(DataType::uint8, {8, 48}, codes))));
  work_.write("q.npy", as_text(format_npy(array_of(DataType::uint8, {48}, query))));

  write_kernel("params=p1", "params=none");
  ASSERT_EQ(extended("run k.s -i c.npy -i q.npy -o out --sanitize --json -"), 0) << err_;
  EXPECT_EQ(output(), distances);
  // Eight strings, each in two steps of 32 lanes, or six of 8.
  EXPECT_EQ(json::parse(out_)["operators"][0]["compute_cycles"], 8 * 2);

  write_kernel("limit=200", "limit=190");
  ASSERT_EQ(extended("run k.s -i c.npy -i q.npy -o out --set vector.lanes=8 --json -"), 0) << err_;
  ASSERT_GT(std::ranges::max(distances), 190);
  for (int64_t& distance : distances) distance = std::min<int64_t>(distance, 190);
  EXPECT_EQ(output(), distances);
  EXPECT_EQ(json::parse(out_)["operators"][0]["compute_cycles"], 8 * 6);
}

TEST_F(Extended, ItSurvivesTextAndAStockBuildRefusesItByName) {
  write_kernel();
  ASSERT_EQ(extended("asm k.s -o k.tsp"), 0) << err_;
  ASSERT_EQ(extended("disasm k.tsp -o again.s"), 0);
  ASSERT_EQ(extended("asm again.s -o again.tsp"), 0) << err_;
  EXPECT_EQ(file("again.tsp"), file("k.tsp"));
  EXPECT_THAT(file("again.s"), AllOf(HasSubstr(".extension hamming"), Not(HasSubstr("probes"))));

  for (const char* command : {"run k.tsp", "disasm k.tsp", "run k.s", "asm again.s -o no.tsp"}) {
    EXPECT_EQ(tilesim(command), 2);
    EXPECT_THAT(err_, HasSubstr("needs the extension 'hamming'; this build has none")) << command;
  }
  write_kernel(".extension hamming", ".extension fft");
  EXPECT_EQ(extended("run k.s"), 2);
  EXPECT_THAT(err_, HasSubstr("'fft'; this build has only hamming, probes"));
  write_kernel(".extension hamming", "");
  EXPECT_EQ(extended("run k.s"), 2);
  EXPECT_THAT(err_, HasSubstr("needs the line `.extension hamming`"));
}

TEST_F(Extended, AProgramThatUsesNoneOfItIsTheStockBuildsOwn) {
  ASSERT_EQ(extended("compile $E/shapes/model.tflite -o a.tsp"), 0);
  ASSERT_EQ(tilesim("compile $E/shapes/model.tflite -o b.tsp"), 0);
  EXPECT_TRUE(file("a.tsp") == file("b.tsp"));
}

TEST_F(Extended, ItIsTracedLoggedAndListed) {
  write_kernel();
  ASSERT_EQ(extended("run k.s --trace t.json --log log.txt --vectors v --html page.html"), 0);
  EXPECT_THAT(file("t.json"), HasSubstr(R"("vhamming")"));
  EXPECT_THAT(file("log.txt"), HasSubstr("length=48"));
  ASSERT_EQ(extended("isa"), 0);
  EXPECT_THAT(out_, AllOf(HasSubstr("| `vhamming` | 0xc0 |"), HasSubstr("| `limit` | 32767 |")));
  ASSERT_EQ(extended("isa --json"), 0);
  EXPECT_EQ(json::parse(out_)["instructions"].back()["extension"], "probes");
}

TEST_F(Extended, TheSanitizerAndTheAssemblerKnowItsBytes) {
  write_kernel("wait from=load, to=vector", "");
  EXPECT_EQ(extended("run k.s --sanitize"), 3);
  EXPECT_THAT(err_, AllOf(HasSubstr("race"), HasSubstr("vhamming")));
  // Only the footprint says that the last byte of the query is read.
  write_kernel("src=query, shape=[48]", "src=query, shape=[47]");
  EXPECT_EQ(extended("run k.s --sanitize"), 3);
  EXPECT_THAT(err_, AllOf(HasSubstr("'wanted'"), HasSubstr("vhamming")));
  write_kernel("length=48", "length=49");
  EXPECT_EQ(extended("run k.s"), 2);
  EXPECT_THAT(err_, HasSubstr("src covers bytes 0 to 384 of 'strings'"));
  write_kernel("type=uint8,", "type=int8,");
  EXPECT_EQ(extended("run k.s"), 2);
  EXPECT_THAT(err_, HasSubstr("k.s:20:3: vhamming: src_type is int8; accepted: uint8"));
}

TEST_F(Extended, OperandsKeepTheirValuesAndResultsMustFit) {
  write_probe("vecho b, [4], -3, -2147483648, 0, 2147483647, type=int32", "int32, [4]");
  ASSERT_EQ(extended("run p.s -o out"), 0) << err_;
  EXPECT_EQ(output(), (Ints{-3, INT32_MIN, 0, INT32_MAX}));
  write_probe("vecho b, [4], 5, 0, 0, 0", "int8, [4]");
  EXPECT_EQ(extended("run p.s"), 2);
  EXPECT_THAT(err_, HasSubstr("a is 5; accepted: -3 to 4"));
  write_probe("vecho b, [4], 4, 128, 0, 0", "int8, [4]");
  EXPECT_EQ(extended("run p.s"), 3);
  EXPECT_THAT(err_, HasSubstr("vecho: a result is 128; accepted for int8: -128 to 127"));
}

TEST_F(Extended, OneCanRunOnTheMatrixUnitWithFloats) {
  write_dot_product();
  ASSERT_EQ(extended("run p.s --sanitize -o out --json -"), 0) << err_;
  const Array result = parse_npy(bytes_of(file("out/output_0.npy")));
  EXPECT_EQ(load_as<float>(result.data.data()), 8 * 1.5F * 1.5F);
  EXPECT_EQ(json::parse(out_)["operators"][0]["macs"], 8);
}

TEST_F(Extended, EachMistakeInOneIsNamed) {
  write_dot_product();
  for (const auto& [mistake, message] : std::map<std::string, std::string>{
           {"opcode", "vecho (0xc0) has the opcode of vhamming (0xc0), which is in the extension"},
           {"mnemonic", "has the mnemonic of vabs (0x42), which is built in"},
           {"layout", "mean gives its name to its parameter block, but a built-in layout has it"},
           {"range", "the extension 'probes': vecho: the opcode is 0x42; accepted: 0xc0 to 0xff"},
           {"name", "an operand is named 'dst', which is taken"},
           {"twin", "'hamming': another has the same name"},
           {"tile", "m.dot: its footprint has a tile at 0x0 of shape [1, 1, 0]"},
           {"cost", "m.dot: its cost has startup 16, work 0"},
           {"read", "m.dot: read 2 is asked for, but the footprint has 2"},
           {"count", "m.dot: there are 2 results; accepted: 1"},
           {"silence", "m.dot: it has written no result"}}) {
    EXPECT_NE(extended("run p.s", mistake), 0);
    EXPECT_THAT(err_, HasSubstr(message));
  }
}

TEST(Extensions, OneThatComesAfterTheFirstProgramIsRefused) {
  assemble("halt");
  EXPECT_THAT(error_of<api::Error>([] { api::Extension("late", {}); }), HasSubstr("too late"));
}

/// As another compiler would, with nothing but the JSON.
std::vector<Word> encode_from(const json& row, const std::map<std::string, Ints>& given) {
  std::vector<Word> words(row["words"].get<size_t>());
  words[0] = row["opcode"];
  for (const json& field : row["fields"]) {
    const auto found = given.find(field["name"]);
    for (size_t i = 0; i < field["values"].size(); ++i) {
      const json& slot = field["values"][i];
      const int64_t value =
          found != given.end() ? found->second[i] : slot["default"].get<int64_t>();
      for (int bit = 0; bit < slot["bits"]; ++bit) {
        const int at = 32 * slot["word"].get<int>() + slot["bit"].get<int>() + bit;
        words.at(at / 32) |= static_cast<Word>(value >> bit & 1) << at % 32;
      }
    }
  }
  return words;
}

TEST_F(Extended, TheJsonIsEnoughToEncodeInstructionsAndBlocks) {
  ASSERT_EQ(tilesim("isa --json"), 0);
  const json isa = json::parse(out_);
  const auto named = [&](const char* list, const char* key, const char* name) {
    return *std::ranges::find_if(isa[list], [&](const json& one) { return one[key] == name; });
  };
  const auto row = [&](const char* name) { return named("instructions", "mnemonic", name); };
  EXPECT_EQ(isa["schema"], 1);
  EXPECT_EQ(encode_from(row("pload.near"), {{"pd", {3}}, {"rs", {9}}, {"offset", {-64}}}),
            assemble("pload.near p3, r9, -64").code);
  EXPECT_EQ(row("vfill")["fields"][3]["choices"][4], "int64");
  EXPECT_EQ(encode_from(row("vfill"), {{"dst", {2, 0x40}},
                                       {"value", {-5'000'000'000}},
                                       {"shape", {1, 2, 3}},
                                       {"dst_type", {4}},
                                       {"dst_strides", {0, -32, 8}}}),
            assemble("vfill r2 + 0x40, -5000000000, [2, 3], int64, [-32, 8]").code);
  EXPECT_EQ(row("vabs")["block"], "abs");
  EXPECT_EQ(named("blocks", "name", "abs")["fields"][2],
            json::parse(R"({"name": "shift", "meaning": "see `multiplier`", "offset": 8, "min": 0,
                            "max": 94, "default": 0})"));
}

}  // namespace
}  // namespace tilesim::test
