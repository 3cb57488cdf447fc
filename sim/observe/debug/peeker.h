#pragma once

#include <map>

#include "isa/semantics/scalar.h"
#include "sim/observe/debug/inspector.h"
#include "sim/observe/debug/mirror.h"
#include "sim/observe/debug/peek.h"

namespace tilesim {

/// Writes what the peeks ask for, in order of time.
class Peeker : public Inspector {
 public:
  Peeker(const Program& program, std::vector<Peek> peeks, Bytes initial_scratchpad, TextSink sink);

  void on_fetch(const DynamicInstruction& inst) override;
  void on_issue(const DynamicInstruction& inst) override;
  void on_start(const DynamicInstruction& inst) override;
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override;
  void on_end(const DynamicInstruction& inst) override;
  void after_run(ByteView memory) override;

 private:
  /// Text, and then the bytes of the peek's range if there is one.
  struct Due {
    std::string text;
    const Peek* peek = nullptr;
  };

  [[nodiscard]] bool wants_registers(const DynamicInstruction& inst) const;
  [[nodiscard]] std::string heading(const DynamicInstruction& inst, Cycles moment,
                                    std::string_view what, std::string_view verb) const;
  void plan_ranges(const DynamicInstruction& inst, Cycles moment, std::string_view verb);
  /// Only once a cycle has passed are all the writes that land in it known.
  void write_before(Cycles now);

  const Program& program_;
  std::vector<Peek> peeks_;
  Mirror scratchpad_;
  ScalarState registers_;
  std::multimap<Cycles, Due> due_;
  TextSink sink_;
};

}  // namespace tilesim
