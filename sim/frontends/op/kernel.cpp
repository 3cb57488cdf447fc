#include "sim/frontends/op/kernel.h"

#include <set>

#include "isa/assembly/disassembler.h"
#include "isa/assembly/instruction_text.h"
#include "isa/assembly/regions.h"
#include "sim/frontends/op/flags.h"

namespace tilesim {
namespace {

/// Makes every declared name a symbol, and writes instructions with them.
class Namer {
 public:
  explicit Namer(Program& program) {
    for (auto& buffer : program.buffers)
      add(buffer.name, buffer.space, buffer.address, buffer.bytes);
    for (auto& [name, address, bytes] : program.constants)
      add(name, Space::memory, address, std::ssize(bytes));
    for (auto& block : program.blocks) make_symbol(block.name);
    for (TensorDecl& tensor : program.tensors) {
      if (tensor.transient) continue;
      add(tensor.name, tensor.space, tensor.address, tensor.tile().extent().end - tensor.address);
    }
  }

  [[nodiscard]] std::string line(const Instruction& instruction) const {
    const InstructionDef& row = definition_of(instruction.opcode);
    std::vector<std::string> operands;
    for (size_t i = 0; i < row.fields.size(); ++i) {
      const Field& field = *row.fields[i];
      const std::string value = assembly::format_value(field, instruction);
      const bool is_address = field.syntax == Syntax::pointer;
      const auto tile = is_address ? assembly::tile_of(field, instruction) : std::nullopt;
      // The defaults of types and strides depend on the other operands.
      const bool needed = i < row.required || tile || field.syntax == Syntax::strides ||
                          field.name.ends_with("type");
      if (!needed && value == assembly::format_value(field, {})) continue;
      const auto name = tile ? name_for(*tile, field.get(instruction, 0)) : std::nullopt;
      operands.push_back(fmt::format("{}={}", field.name, name.value_or(value)));
    }
    return fmt::format("  {} {}", row.mnemonic, join(operands));
  }

 private:
  struct Place {
    std::string name;
    Space space;
    AddressRange range;
  };

  void make_symbol(std::string& name) {
    std::ranges::replace(name, '.', '_');
    const std::string stem = name;
    for (int n = 2; !taken_.insert(name).second; ++n) name = fmt::format("{}_{}", stem, n);
  }

  void add(std::string& name, Space space, Address address, int64_t bytes) {
    make_symbol(name);
    places_.push_back({name, space, {address, address + bytes}});
  }

  /// The smallest place that holds the tile, since passes reuse each other's room.
  [[nodiscard]] std::optional<std::string> name_for(const Tile& tile, int64_t base) const {
    const AddressRange used = tile.extent();
    const Place* best = nullptr;
    for (const Place& place : places_) {
      const bool holds = place.space == tile.space && place.range.begin <= used.begin &&
                         used.end <= place.range.end;
      if (holds && (best == nullptr || place.range.size() < best->range.size())) best = &place;
    }
    if (best == nullptr) return std::nullopt;
    const int64_t offset = tile.address - best->range.begin;
    return best->name + (offset == 0 ? "" : fmt::format("+{}", offset)) +
           (base == 0 ? "" : fmt::format("+r{}", base));
  }

  std::set<std::string> taken_;
  std::vector<Place> places_;
};

/// `.buffer "tile", ...` as `.buffer tile, ...`, which defines the symbol.
std::string unquoted(std::string_view line) {
  const size_t open = line.find('"');
  const size_t close = line.find('"', open + 1);
  return std::string(line).erase(close, 1).erase(open, 1);
}

}  // namespace

std::string kernel_text(Program program) {
  constexpr std::array kDeclarations = {".input", ".output", ".tensor",
                                        ".block", ".buffer", ".data"};
  const Namer namer(program);
  const std::string whole = disassemble(program);
  const std::string usual = disassemble({});
  std::span<const Word> code = program.code;
  std::string text;
  for (const std::string_view line : split(whole, '\n')) {
    const std::string_view head = line.substr(0, line.find(' '));
    if (head == ".source" || head == ".line") continue;
    if (head == ".machine" && usual.find(std::string(line) + '\n') != std::string::npos) continue;
    if (std::ranges::count(kDeclarations, head) > 0) {
      text += unquoted(line);
    } else if (line.empty() || line.starts_with('.') || line.ends_with(':')) {
      text += line;
    } else {
      const Instruction instruction = decode(code);
      code = code.subspan(encoding_of(instruction.opcode).words);
      const bool on_tiles = definition_of(instruction.opcode).semantics.has_value();
      text += on_tiles ? namer.line(instruction) : "  " + std::string(line);
    }
    if (!text.ends_with("\n\n")) text += '\n';
  }
  return text;
}

}  // namespace tilesim
