#include "sim/observe/debug/peeker.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr int64_t kBytesPerRow = 16;

bool applies(const Peek& peek, const DynamicInstruction& inst) {
  return std::ranges::binary_search(peek.words, inst.word);
}

std::string row_text(ByteView bytes, std::optional<DataType> type) {
  if (!type) return join(bytes, " ", [](uint8_t byte) { return fmt::format("{:02x}", byte); });
  const auto padded = [&](auto value) {
    return fmt::format("{:>{}}", value, 1 + 3 * size_of(*type));
  };
  return is_float(*type) ? join(decode_floats(*type, bytes), " ", padded)
                         : join(decode_integers(*type, bytes), " ", padded);
}

std::string register_text(const ScalarState& registers) {
  std::string text;
  for (int index = 0; index < kRegisterCount; ++index) {
    const uint32_t value = registers[static_cast<Register>(index)];
    if (value == 0) continue;
    text += fmt::format("  r{} = {} ({:#x})\n", index, static_cast<int32_t>(value), value);
  }
  return text.empty() ? "  all are zero\n" : text;
}

std::string block_text(const ParameterBlock& block) {
  std::string text;
  for (size_t i = 0; i < block.values().size(); ++i) {
    text += fmt::format("  {} = {}\n", block.layout().fields[i].name, block.values()[i]);
  }
  return text;
}

}  // namespace

Peeker::Peeker(const Program& program, std::vector<Peek> peeks, Bytes initial_scratchpad,
               TextSink sink)
    : program_(program),
      peeks_(std::move(peeks)),
      scratchpad_(Space::scratchpad, std::move(initial_scratchpad)),
      sink_(std::move(sink)) {}

bool Peeker::wants_registers(const DynamicInstruction& inst) const {
  return std::ranges::any_of(peeks_,
                             [&](const Peek& peek) { return !peek.range && applies(peek, inst); });
}

std::string Peeker::heading(const DynamicInstruction& inst, Cycles moment, std::string_view what,
                            std::string_view verb) const {
  const int64_t line = program_.line_at.at(inst.word);
  return fmt::format("cycle {}: {} as {} {} (#{}{}, word {}{})\n", moment.count, what,
                     definition_of(inst.decoded.opcode).mnemonic, verb, inst.number,
                     program_.cores > 1 ? fmt::format(" of core {}", inst.core) : "", inst.word,
                     line > 0 ? fmt::format(", line {}", line) : "");
}

void Peeker::plan_ranges(const DynamicInstruction& inst, Cycles moment, std::string_view verb) {
  for (const Peek& peek : peeks_) {
    if (!peek.range || !applies(peek, inst)) continue;
    due_.emplace(moment, Due{heading(inst, moment, peek.name, verb), &peek});
  }
}

void Peeker::write_before(Cycles now) {
  for (; !due_.empty() && due_.begin()->first < now; due_.erase(due_.begin())) {
    const auto& [moment, due] = *due_.begin();
    sink_(due.text);
    if (due.peek == nullptr) continue;
    const ByteView bytes = scratchpad_.at(moment);
    const auto [begin, end] = *due.peek->range;
    for (Address row = begin; row < end; row += kBytesPerRow) {
      const ByteView shown = bytes.subspan(row.value, std::min(kBytesPerRow, end - row));
      sink_(fmt::format("  {:#07x}  {}\n", row.value, row_text(shown, due.peek->type)));
    }
  }
}

void Peeker::on_fetch(const DynamicInstruction& inst) {
  if (inst.number == 0) registers_ = ScalarState(inst.core);
  write_before(inst.fetched);
  if (wants_registers(inst)) {
    due_.emplace(inst.fetched, Due{heading(inst, inst.fetched, "registers", "is fetched") +
                                   register_text(registers_)});
  }
  registers_.execute(inst.decoded);
}

void Peeker::on_issue(const DynamicInstruction& inst) {
  if (inst.role == UnitRole::sequencer) return plan_ranges(inst, inst.issued, "ends");
  const std::string_view layout = definition_of(inst.decoded.opcode).block;
  if (layout.empty() || inst.decoded.params == ParamRegister::none) return;
  if (!wants_registers(inst)) return;
  const std::string name = fmt::format("p{}", static_cast<int>(inst.decoded.params));
  due_.emplace(inst.issued, Due{heading(inst, inst.issued, name, "is issued") +
                                block_text(ParameterBlock(block_layout(layout), inst.params))});
}

void Peeker::on_start(const DynamicInstruction& inst) { plan_ranges(inst, inst.start, "starts"); }

void Peeker::on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) {
  write_before(inst.start);
  scratchpad_.write(inst, tile, elements);
}

void Peeker::on_end(const DynamicInstruction& inst) { plan_ranges(inst, inst.end, "ends"); }

void Peeker::after_run(ByteView /*memory*/) { write_before(kNever); }

}  // namespace tilesim
