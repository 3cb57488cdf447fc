#pragma once

#include "isa/semantics/scalar.h"
#include "sim/observe/debug/inspector.h"
#include "sim/observe/sanitizer/sanitizer.h"

namespace tilesim {

inline constexpr std::string_view kVectorList = "instructions.jsonl";

/// Writes the golden vectors of `docs/design/vectors.md`. It keeps only the instructions that are
/// under way.
class VectorWriter : public Inspector {
 public:
  /// `open` begins the file of that name.
  VectorWriter(const Program& program, const Settings& machine, uint8_t scratchpad_fill,
               std::function<TextSink(std::string_view)> open);

  void before_run(ByteView memory) override;
  void on_begin(const UnitTable& units) override;
  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override;
  void on_start(const DynamicInstruction& inst) override;
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override;
  void on_end(const DynamicInstruction& inst) override;
  void after_run(ByteView memory) override;

 private:
  /// A record's parts, as JSON.
  struct Parts {
    std::vector<std::string> reads;
    std::vector<std::string> writes;
    std::string sets;
    Bytes write_mask;
  };

  void write_image(std::string_view name, ByteView memory);
  void close(const DynamicInstruction& inst, Cycles start, Cycles end, const Parts& parts);
  /// Only once a cycle has passed are all the instructions that end in it known.
  void write_before(Cycles now);

  const Program& program_;
  std::function<TextSink(std::string_view)> open_;
  UnitTable units_;
  TextSink records_;
  /// Knows the scratchpad's bytes, and which bytes hold values. Its findings are not used.
  Sanitizer contents_;
  std::optional<Mirror> memory_;
  ScalarState registers_;
  std::map<int64_t, Parts> started_;
  /// In the order in which their writes land.
  std::map<std::tuple<Cycles, Unit, int64_t>, std::string> ending_;
};

}  // namespace tilesim
