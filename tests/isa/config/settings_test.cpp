#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

Settings from_file(const std::string& path) {
  Settings settings = default_settings();
  apply_config(settings, path);
  return settings;
}

TEST(Settings, TheDefaultPresetGivesEveryKeyAnAcceptedValue) {
  const std::string preset = read_text(source_path("configs/default.toml"));
  for (const Setting& setting : setting_table()) {
    const std::string_view name = setting.key.substr(setting.key.find('.') + 1);
    EXPECT_THAT(preset, HasSubstr(fmt::format("\n{} = ", name)));
    Settings copy = default_settings();
    EXPECT_TRUE(setting.try_set(copy, setting.get(copy))) << setting.key;
  }
}

TEST(Settings, SizesTakeUnitsInAnyCase) {
  for (const std::string size : {"65536", "64KiB", "64 kib", "0x10000"}) {
    EXPECT_EQ(machine({"scratchpad.size=" + size}).scratchpad.size, 65536) << size;
  }
}

TEST(Settings, RefusalsSayWhatIsAccepted) {
  const auto refusal = [](const std::string& change) {
    return error_of([&] { machine({change}); });
  };
  EXPECT_THAT(refusal("vector.lane=8"), HasSubstr("(did you mean 'vector.lanes'?)"));
  EXPECT_THAT(refusal("matrix.rows=1.5"), HasSubstr("matrix.rows is '1.5'; accepted: 1 to 4096"));
  EXPECT_THAT(refusal("scratchpad.alignment=24"), HasSubstr("powers of two"));
  EXPECT_THAT(refusal("scratchpad.size=99999999999GiB"), HasSubstr("accepted: 16 to"));
  EXPECT_THAT(refusal("numerics.rounding=down"), HasSubstr("accepted: source, even, away"));
  EXPECT_THAT(refusal("lanes"), HasSubstr("accepted: KEY=VALUE"));
}

TEST(SettingsFile, WhatConfigPrintsReadsBackTheSame) {
  const TemporaryFolder folder;
  const std::string text = to_toml(
      machine({"clock_mhz=333.3", "numerics.accumulator_bits=24", "matrix.depthwise=false"}));
  EXPECT_EQ(to_toml(from_file(folder.write("all.toml", text))), text);
}

TEST(SettingsFile, AKeyThatItLacksKeepsItsDefault) {
  const TemporaryFolder folder;
  const std::string path =
      folder.write("old.toml", "format = 1\n[vector]\nlanes = 8\n[matrix]\nrows = 4");
  EXPECT_EQ(to_toml(from_file(path)), to_toml(machine({"vector.lanes=8", "matrix.rows=4"})));
}

TEST(SettingsFile, ExtendsAFileBesideIt) {
  const TemporaryFolder folder;
  folder.write("base.toml", "extends = 'default'\nmatrix.rows = 4\nmatrix.cols = 4");
  const Settings settings =
      from_file(folder.write("mine.toml", "extends = 'base.toml'\n[matrix]\ncols = 2"));
  EXPECT_EQ(settings.matrix.rows, 4);
  EXPECT_EQ(settings.matrix.cols, 2);
}

TEST(SettingsFile, RefusalsGiveThePlace) {
  const TemporaryFolder folder;
  const auto refusal = [&](std::string_view text) {
    return error_of([&] { from_file(folder.write("m.toml", text)); });
  };
  EXPECT_THAT(refusal("[matrix]\nrow = 4"), HasSubstr("m.toml:2:7: unknown setting 'matrix.row'"));
  EXPECT_THAT(refusal("\nclock_mhz = = 1"),
              AllOf(HasSubstr("m.toml:2:"), HasSubstr("not valid TOML")));
  EXPECT_THAT(refusal("format = 2"), HasSubstr("accepted: 1"));
  EXPECT_THAT(refusal("extends = 'm.toml'"), HasSubstr("circle"));
  EXPECT_THAT(error_of([] { from_file("defualt"); }), HasSubstr("did you mean 'default'"));
}

}  // namespace
}  // namespace tilesim::test
