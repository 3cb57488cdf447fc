#include "sim/observe/golden/vector_writer.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

constexpr int kSchema = 1;

/// Two digits for each byte, in their order, and `separator` after each.
std::string hex_digits(ByteView bytes, std::string_view separator = "") {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * (2 + separator.size()));
  for (const uint8_t byte : bytes) {
    text += kDigits[byte >> 4];
    text += kDigits[byte & 0xF];
    if (!separator.empty()) text += separator;
  }
  return text;
}

std::string tile_json(const Tile& tile, ByteView data, ByteView mask) {
  const bool whole = std::ranges::find(mask, 0) == mask.end();
  return fmt::format(
      R"({{"space":"{}","address":{},"element_bytes":{},"shape":[{}],"strides":[{}],"data":"{}"{}}})",
      name_of(tile.space), tile.address.value, size_of(tile.type), join(tile.shape, ","),
      join(tile.strides, ","), hex_digits(data),
      whole ? "" : fmt::format(R"(,"mask":"{}")", hex_digits(mask)));
}

}  // namespace

VectorWriter::VectorWriter(const Program& program, const Settings& machine, uint8_t scratchpad_fill,
                           std::function<TextSink(std::string_view)> open)
    : program_(program),
      open_(std::move(open)),
      records_(open_(kVectorList)),
      contents_(program, machine, {.scratchpad_fill = scratchpad_fill}) {
  records_(fmt::format(
      R"({{"schema":{},"code_words":{},"memory_bytes":{},"scratchpad_bytes":{},"scratchpad_fill":{}}})"
      "\n",
      kSchema, program.code.size(), program.memory_bytes, machine.scratchpad.addressable(),
      scratchpad_fill));
  const TextSink code = open_("program.hex");
  for (const Word word : program.code) code(fmt::format("{:08x}\n", word));
}

void VectorWriter::write_image(std::string_view name, ByteView memory) {
  constexpr int64_t kBytesAtATime = 1 << 16;
  const TextSink image = open_(fmt::format("{}.hex", name));
  const TextSink mask = open_(fmt::format("{}_mask.hex", name));
  for (int64_t at = 0; at < std::ssize(memory); at += kBytesAtATime) {
    const int64_t bytes = std::min(kBytesAtATime, std::ssize(memory) - at);
    const Tile part = Tile::dense(Space::memory, Address(at), DataType::uint8, {bytes});
    image(hex_digits(memory.subspan(at, bytes), "\n"));
    mask(hex_digits(contents_.mask({part, {0}}), "\n"));
  }
}

void VectorWriter::before_run(ByteView memory) {
  memory_.emplace(Space::memory, copy_of(memory));
  write_image("memory_before", memory);
}

void VectorWriter::on_begin(const UnitTable& units) {
  units_ = units;
  contents_.on_begin(units);
}

void VectorWriter::on_fetch(const DynamicInstruction& inst) { write_before(inst.fetched); }

void VectorWriter::on_issue(const DynamicInstruction& inst) {
  contents_.on_issue(inst);
  if (inst.role != UnitRole::sequencer) return;
  registers_.execute(inst.decoded);
  Parts parts;
  if (const Register name = inst.decoded.rd; name != Register::zero) {
    parts.sets = fmt::format(R"("r{}":{})", static_cast<int>(name), registers_[name]);
  }
  close(inst, inst.fetched, inst.issued, parts);
}

void VectorWriter::on_start(const DynamicInstruction& inst) {
  write_before(inst.start);
  const auto bytes_of = [&](Space space) -> ByteView {
    return space == Space::memory ? memory_->at(inst.start) : contents_.scratchpad(inst.start);
  };
  const Accesses accesses(inst, bytes_of(Space::scratchpad));
  Parts& parts = started_[inst.number];
  for (const OperandAccess& read : accesses.reads) {
    const ByteView bytes = bytes_of(read.tile.space);
    if (!read.is_within(std::ssize(bytes))) continue;
    for (const int64_t offset : read.used.offsets) {
      Tile tile = read.used.entry;
      tile.address += offset;
      const Bytes data = gather(tile, bytes);
      parts.reads.push_back(tile_json(tile, data, contents_.mask({tile, {0}})));
      if (inst.role != UnitRole::parameters) continue;
      parts.sets =
          fmt::format(R"("p{}":"{}")", static_cast<int>(inst.decoded.params), hex_digits(data));
    }
  }
  contents_.on_start(inst);
  const std::optional<OperandAccess>& write = accesses.write;
  if (write && write->is_within(std::ssize(bytes_of(write->tile.space)))) {
    parts.write_mask = contents_.mask(write->used);
  }
}

void VectorWriter::on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) {
  contents_.on_write(inst, tile, elements);
  memory_->write(inst, tile, elements);
  Parts& parts = started_.at(inst.number);
  const ByteView mask =
      ByteView(parts.write_mask).subspan(parts.writes.size() * elements.size(), elements.size());
  parts.writes.push_back(tile_json(tile, elements, mask));
}

void VectorWriter::on_end(const DynamicInstruction& inst) {
  close(inst, inst.start, inst.end, started_[inst.number]);
  started_.erase(inst.number);
}

void VectorWriter::close(const DynamicInstruction& inst, Cycles start, Cycles end,
                         const Parts& parts) {
  const InstructionDef& row = definition_of(inst.decoded.opcode);
  std::string params;
  if (!row.block.empty() && inst.decoded.params != ParamRegister::none) {
    const ParameterBlock block(block_layout(row.block), inst.params);
    params = fmt::format(R"(,"params":"{}")", hex_digits(block.bytes()));
  }
  ending_[{end, inst.unit, inst.number}] =
      fmt::format(R"({{"number":{},"word":{},"line":{},"operator":{},"queue":"{}","mnemonic":"{}",)"
                  R"("issue":{},"start":{},"end":{}{},"reads":[{}],"writes":[{}],"sets":{{{}}}}})"
                  "\n",
                  inst.number, inst.word, program_.line_at.at(inst.word), inst.owner,
                  units_[inst.unit].name, row.mnemonic, inst.issued.count, start.count, end.count,
                  params, join(parts.reads, ","), join(parts.writes, ","), parts.sets);
}

void VectorWriter::write_before(Cycles now) {
  for (; !ending_.empty() && std::get<Cycles>(ending_.begin()->first) < now;
       ending_.erase(ending_.begin())) {
    records_(ending_.begin()->second);
  }
}

void VectorWriter::after_run(ByteView memory) {
  write_before(kNever);
  write_image("memory_after", memory);
}

}  // namespace tilesim
