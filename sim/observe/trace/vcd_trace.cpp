#include <fmt/compile.h>

#include "isa/base/text.h"
#include "sim/observe/debug/instruction_names.h"
#include "sim/observe/trace/levels.h"
#include "sim/observe/trace/slicer.h"
#include "sim/observe/trace/trace.h"

namespace tilesim {
namespace {

struct Variable {
  std::string_view name;
  int bits;
};

/// What each unit's scope holds.
enum class Wire : uint8_t { busy, stall, opcode, word, owner, unfinished };
constexpr std::array kWires = {Variable{"busy", 1},      Variable{"stall", 4},
                               Variable{"opcode", 8},    Variable{"word", 32},
                               Variable{"operator", 32}, Variable{"instructions", 32}};
constexpr size_t kWiresOfCore = kMaxUnits * kWires.size();

size_t level_of(UnitId id, Wire wire) {
  return id.core * kWiresOfCore + index_of(id.unit) * kWires.size() + static_cast<size_t>(wire);
}

/// Each variable is known by a character past '$' and the digits, and its core's number unless that
/// is 0.
std::string code_of(size_t level) {
  static_assert('A' + kWiresOfCore <= '~');
  return static_cast<char>('A' + level % kWiresOfCore) +
         (level < kWiresOfCore ? "" : std::to_string(level / kWiresOfCore));
}
constexpr char kCycleCode = '!';

/// A comment ends at the next `$end`, and the format is ASCII.
std::string comment_text(std::string text) {
  std::ranges::replace_if(text, [](uint8_t c) { return c == '$' || c < ' ' || c > '~'; }, '?');
  return text;
}

std::string unit_scopes(const UnitTable& units, size_t core) {
  std::string text;
  for (size_t level = core * kWiresOfCore; const UnitInfo& row : units) {
    text += fmt::format("$scope module {} $end\n", row.name);
    for (const auto& [name, bits] : kWires) {
      text += fmt::format("$var wire {} {} {} $end\n", bits, code_of(level++), name);
    }
    text += "$upscope $end\n";
  }
  return text;
}

std::string header(const Program& program, const UnitTable& units, double clock_mhz) {
  std::string text = fmt::format("$version tilesim $end\n$comment clock_mhz {} $end\n", clock_mhz);
  for (const auto& [stall, name] : units.stalls()) {
    text += fmt::format("$comment stall {}: {} $end\n", index_of(stall) + 1, name);
  }
  for (size_t i = 0; i < program.operators.size(); ++i) {
    const auto& [name, op] = program.operators[i];
    text += fmt::format("$comment operator {}: {} $end\n", i,
                        comment_text(fmt::format("{} {}", op, name)));
  }
  text += fmt::format(
      "$timescale 1 ps $end\n$scope module tilesim $end\n$var wire 64 {} cycle $end\n", kCycleCode);
  for (size_t core = 0; core < program.cores; ++core) {
    text += program.cores == 1 ? unit_scopes(units, core)
                               : fmt::format("$scope module core{} $end\n{}$upscope $end\n", core,
                                             unit_scopes(units, core));
  }
  return text + "$upscope $end\n$enddefinitions $end\n";
}

class VcdTrace : public Slicer {
 public:
  VcdTrace(const Program& program, const Settings& machine, TextSink sink)
      : program_(program), clock_mhz_(machine.clock_mhz), sink_(std::move(sink)) {}

  void on_begin(const UnitTable& table) override {
    Slicer::on_begin(table);
    sink_(header(program_, table, clock_mhz_));
    sink_(fmt::format("#0\n$dumpvars\nb0 {}\n", kCycleCode));
    for (size_t level = 0; level < program_.cores * kWiresOfCore; ++level) {
      if (level % kWiresOfCore < table.size() * kWires.size()) write(Cycles(0), level, 0);
    }
    sink_("$end\n");
  }

  void on_issue(const DynamicInstruction& inst) override {
    Slicer::on_issue(inst);
    levels_.settle(horizon());
  }

  void after_run(ByteView /*memory*/) override { levels_.settle(kNever); }

 private:
  void on_unfinished(UnitId unit, Cycles at, int64_t change) override {
    levels_.step(level_of(unit, Wire::unfinished), at, change);
  }

  void on_slice(const DynamicInstruction& inst, const Slice& slice) override {
    const auto hold = [&](Wire wire, auto value) {
      levels_.raise(level_of(slice.unit_id(), wire), slice.begin, slice.end,
                    static_cast<int64_t>(value));
    };
    if (slice.stall) {
      hold(Wire::stall, static_cast<int>(*slice.stall) + 1);
    } else {
      hold(Wire::busy, 1);
    }
    hold(Wire::opcode, opcode_of(inst));
    hold(Wire::word, inst.word);
    hold(Wire::owner, inst.owner);
  }

  void write(Cycles at, size_t level, int64_t value) {
    line_.clear();
    const fmt::appender out(line_);
    if (std::exchange(now_, at) != at) {
      fmt::format_to(out, FMT_COMPILE("#{}\nb{:b} {}\n"), clock_.ticks(at), at.count, kCycleCode);
    }
    if (kWires.at(level % kWires.size()).bits == 1) {
      fmt::format_to(out, FMT_COMPILE("{}{}\n"), value, code_of(level));
    } else {
      fmt::format_to(out, FMT_COMPILE("b{:b} {}\n"), value, code_of(level));
    }
    sink_({line_.data(), line_.size()});
  }

  const Program& program_;
  double clock_mhz_;
  TraceClock clock_{1e6 / clock_mhz_};
  TextSink sink_;
  fmt::memory_buffer line_;
  Cycles now_;
  Levels levels_{program_.cores * kWiresOfCore, std::bind_front(&VcdTrace::write, this)};
};

}  // namespace

std::unique_ptr<Inspector> vcd_trace(const Program& program, const Settings& machine,
                                     TextSink sink) {
  return std::make_unique<VcdTrace>(program, machine, std::move(sink));
}

}  // namespace tilesim
