#include "tests/support/command.h"

namespace tilesim::test {
namespace {

class OpMemory : public Command {
 protected:
  void SetUp() override {
#ifdef __has_feature
#if __has_feature(address_sanitizer)
    GTEST_SKIP() << "the sanitizer reserves terabytes of addresses";
#endif
#endif
  }

  int within(int64_t mib, std::string_view arguments) {
    return shell(fmt::format("ulimit -v {} && '{}' {}", mib << 10, TILESIM_COMMAND, arguments));
  }
};

// At 64 bytes for each element's bounds, any of these would need twice as much.
TEST_F(OpMemory, IsAFewCopiesOfTheData) {
  for (const char* op : {"abs --x-shape 8000000", "mul --x-shape 4000,1 --w-shape 2000",
                         "max --x-shape 8000000,2 --axes 1"}) {
    EXPECT_EQ(within(256, fmt::format("op {}", op)), 0) << err_;
    EXPECT_THAT(out_, HasSubstr("8,000,000 of 8,000,000 within the bound"));
  }
}

TEST_F(OpMemory, WhatWouldNotFitIsRefusedFirst) {
  EXPECT_EQ(within(256, "op abs --x-shape 1000000000"), 2);
  EXPECT_THAT(err_, HasSubstr("x: int8[1000000000] is too large; accepted: up to 64 MiB"));
  EXPECT_EQ(within(256, "op add --x-shape 30000,1 --w-shape 30000"), 2);
  EXPECT_THAT(err_, HasSubstr("y: int8[30000, 30000] is too large"));
  EXPECT_EQ(within(256, "op abs --x-shape 50000000 --json -"), 2);
  EXPECT_THAT(err_, HasSubstr("accepted with --json: up to 4,194,304"));
}

}  // namespace
}  // namespace tilesim::test
