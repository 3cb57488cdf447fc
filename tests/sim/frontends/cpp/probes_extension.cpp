// Instructions that try the corners of the interface. TILESIM_TEST_MISTAKE plants a mistake.

#include <tilesim/extension.h>

#include <cstdlib>
#include <numeric>

namespace {

namespace api = tilesim::api;

bool planted(std::string_view mistake) {
  const char* chosen = std::getenv("TILESIM_TEST_MISTAKE");
  return chosen != nullptr && chosen == mistake;
}

api::Instruction dot_product() {
  return {
      .opcode = 0xFF,
      .mnemonic = "m.dot",
      .unit = api::Instruction::Unit::matrix,
      .sources = 2,
      .footprint =
          [](const api::Operands& operands) {
            api::Tile sum = operands.tile("dst");
            sum.shape = {1, 1, planted("tile") ? 0 : 1};
            return api::Footprint{sum, {operands.tile("src"), operands.tile("src2")}};
          },
      .cost =
          [](const api::Timing& timing) {
            const int64_t length = timing.tile("src").shape[2];
            return api::Cost{timing.setting("matrix.rows"), planted("cost") ? 0 : length, length};
          },
      .execute =
          [](api::Execution& execution) {
            const std::vector<float> a = execution.floats(0);
            const std::vector<float> b = execution.floats(planted("read") ? 2 : 1);
            if (planted("silence")) return;
            execution.write(std::vector(planted("count") ? 2 : 1,
                                        std::inner_product(a.begin(), a.end(), b.begin(), 0.F)));
          }};
}

/// Writes its four operands.
api::Instruction echo() {
  return {.opcode = planted("opcode")  ? 0xC0
                    : planted("range") ? 0x42
                                       : 0xD0,
          .mnemonic = planted("mnemonic") ? "vabs"
                      : planted("layout") ? "mean"
                                          : "vecho",
          .sources = 0,
          .operands = {{"a", "", -3, 4}, {"b"}, {"c", "", 0, 0}, {planted("name") ? "dst" : "d"}},
          .parameters = {{"unused"}},
          .cost = [](const api::Timing&) { return api::Cost{}; },
          .execute =
              [](api::Execution& execution) {
                execution.write(std::vector{execution.value("a"), execution.value("b"),
                                            execution.value("c"), execution.value("d")});
              }};
}

const api::Extension kProbes(planted("twin") ? "hamming" : "probes", {dot_product(), echo()});

}  // namespace
