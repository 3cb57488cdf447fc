// The files in tests/fixtures/ stand for what users have stored. Never change or regenerate one: a
// new format gets a folder of its own.

#include <nlohmann/json.hpp>

#include "isa/base/text.h"
#include "tests/support/check_command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;

class Format1 : public CheckCommand {
 protected:
  Format1() { std::filesystem::copy(source_path("tests/fixtures/format1"), work_.path("old")); }
};

TEST_F(Format1, ACaseAndItsProgramPass) {
  EXPECT_EQ(tilesim("check old"), 0) << out_ << err_;
  flip_a_bit("old/output_0.npy");
  EXPECT_EQ(tilesim("check old"), 1);
}

TEST_F(Format1, AssemblyTextComputesWhatItDid) {
  save("x.npy", array_of(DataType::int8, {2, 3}, {1, 2, -2, 4, -9, 127}));
  ASSERT_EQ(tilesim("run old/kernel.s -i x.npy -o out --sanitize"), 0) << err_;
  // 2 |x - 1| + (10, 20, 30), saturated, and then each row's sum.
  EXPECT_EQ(values_of(array("out/output_0.npy")), (Ints{10, 22, 36, 16, 40, 127}));
  EXPECT_EQ(values_of(array("out/output_1.npy")), (Ints{68, 183}));
}

TEST_F(Format1, SettingsKeepEveryValue) {
  ASSERT_EQ(tilesim("config -c old/settings.toml"), 0) << err_;
  const auto assignments = [](const std::string& toml) {
    std::vector<std::string> found;
    std::string section;
    for (const std::string_view line : split(toml, '\n')) {
      if (line.starts_with('[')) section = line;
      if (!line.starts_with('#') && !line.starts_with("format")) {
        found.push_back(section + std::string(line));
      }
    }
    return found;
  };
  const std::vector<std::string> now = assignments(out_);
  for (const std::string& stored : assignments(file("old/settings.toml"))) {
    EXPECT_THAT(now, ::testing::Contains(stored));
  }
}

TEST_F(Format1, AReportOpensAndTodaysHasAllItsKeys) {
  ASSERT_EQ(tilesim("run old/shapes.tsp -i old/input_0.npy --json new.json"), 0) << err_;
  const Json now = Json::parse(file("new.json")).flatten();
  const Json stored = Json::parse(file("old/report.json")).flatten();
  for (const auto& [key, value] : stored.items()) {
    EXPECT_STREQ(now.value(key, Json()).type_name(), value.type_name()) << key;
  }
  ASSERT_EQ(tilesim("run old/shapes.tsp --set memory.latency=500 --json slow.json"), 0);
  EXPECT_EQ(tilesim("diff old/report.json slow.json"), 0) << err_;
  EXPECT_THAT(out_, AllOf(HasSubstr("memory.latency"), HasSubstr("shapes/stem/Relu"),
                          HasSubstr(with_commas(stored["/cycles"]))));
}

}  // namespace
}  // namespace tilesim::test
