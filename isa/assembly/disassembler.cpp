#include "isa/assembly/disassembler.h"

#include <set>

#include "isa/assembly/instruction_text.h"
#include "isa/config/setting_table.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace {

using assembly::quote;

std::string hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "\"";
  for (const uint8_t byte : bytes) text.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return text + '"';
}

std::string optional_index(std::string_view key, std::optional<size_t> index) {
  return index ? fmt::format(", {}={}", key, *index) : "";
}

std::string tensor_line(const TensorDecl& tensor) {
  std::string line = fmt::format(
      ".{} {}, type={}, shape={}", kTensorRoleNames.at(static_cast<size_t>(tensor.role)),
      quote(tensor.name), name_of(tensor.type.element), bracketed(tensor.type.shape));
  const auto& [scales, zero_points, axis] = tensor.type.quantization;
  if (scales.size() == 1) {
    line += fmt::format(", scale={}, zero_point={}", scales[0], zero_points[0]);
  }
  if (scales.size() > 1) {
    line += fmt::format(", scale={}, zero_point={}", bracketed(scales), bracketed(zero_points));
  }
  if (axis != 0) line += fmt::format(", axis={}", axis);
  line += tensor.transient ? optional_index("transient", tensor.transient)
                           : fmt::format(", space={}", name_of(tensor.space));
  line += fmt::format(", address={:#x}, strides={}, id={}", tensor.address.value,
                      bracketed(tensor.strides), quote(tensor.id));
  line += optional_index("operator", tensor.producer);
  if (tensor.writer != tensor.producer) line += optional_index("writer", tensor.writer);
  line += optional_index("first_writer", tensor.first_writer);
  if (tensor.fixed) line += ", fixed=" + hex(*tensor.fixed);
  if (tensor.range) line += fmt::format(", range=[{}, {}]", tensor.range->min, tensor.range->max);
  return line + '\n';
}

std::string part_line(const PartDecl& part) {
  std::string line =
      fmt::format("  .part {}, offset={}, shape={}, strides={}, slot={:#x}", part.transient,
                  part.bytes.address.value, bracketed(part.bytes.shape),
                  bracketed(part.bytes.strides), part.slot.value);
  if (part.advance != 0) line += fmt::format(", advance={}", part.advance);
  if (part.slot_advance != 0) line += fmt::format(", slot_advance={}", part.slot_advance);
  if (const std::optional<Share> share = part.share) {
    line += fmt::format(", share=[{}, {}, {}]", share->low, share->width, share->span);
  }
  return line + '\n';
}

std::string block_line(const BlockDecl& declared) {
  const BlockLayout& layout = declared.block.layout();
  std::string line = fmt::format(".block {}, layout={}, address={:#x}", quote(declared.name),
                                 layout.name, declared.address.value);
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    line += fmt::format(", {}={}", layout.fields[i].name, declared.block.values()[i]);
  }
  return line + '\n';
}

std::string declarations(const Program& program) {
  std::string text = fmt::format(".format {}\n", assembly::kFormat);
  for (const std::string& name : extensions_used(program)) text += ".extension " + name + '\n';
  for (const Setting& setting : setting_table()) {
    const std::string value = setting.get(program.settings);
    const bool is_one_token =
        value.find_first_of("/-,:") == std::string::npos && !value.ends_with("ns");
    const std::string_view quote = is_one_token ? "" : "\"";
    text += fmt::format(".machine {0}={2}{1}{2}\n", setting.key, value, quote);
  }
  for (const auto& [name, value, assumed] : program.open_sizes) {
    text += fmt::format(".dim {}, {}{}\n", quote(name), value, assumed ? ", assumed=1" : "");
  }
  for (const std::string& name : program.cut.from) text += ".cut from=" + quote(name) + '\n';
  for (const std::string& name : program.cut.to) text += ".cut to=" + quote(name) + '\n';
  if (program.cores > 1) text += fmt::format(".cores {}\n", program.cores);
  text += fmt::format(".memory {:#x}\n\n", program.memory_bytes);
  for (const TensorDecl& tensor : program.tensors) text += tensor_line(tensor);
  for (const BlockDecl& block : program.blocks) text += block_line(block);
  for (const auto& [name, address, bytes, owner, space, core] : program.buffers) {
    text += fmt::format(".buffer {}, bytes={}, address={:#x}{}{}{}\n", quote(name), bytes,
                        address.value, space == Space::memory ? ", space=memory" : "",
                        optional_index("operator", owner), optional_index("core", core));
  }
  for (const auto& [name, of] : program.aliases) {
    text += fmt::format(".alias {}, {}\n", quote(name), quote(of));
  }
  for (const auto& [first, last, least, scratchpad, memory] : program.groups) {
    text += fmt::format(".group {}, {}, least_bytes={}, scratchpad_bytes={}, memory_bytes={}\n",
                        first, last, least, scratchpad, memory);
  }
  return text;
}

std::string constants(const Program& program) {
  constexpr size_t kBytesPerLine = 64;
  std::string text;
  for (size_t i = 0; const auto& [name, address, bytes] : program.constants) {
    text += fmt::format("\n.data {}, address={:#x}{}{}\n", quote(name), address.value,
                        program.is_variable(i++) ? ", state=1" : "",
                        is_absent(bytes) ? fmt::format(", absent={}", bytes.size()) : "");
    for (size_t at = 0; at < bytes.size() && !is_absent(bytes); at += kBytesPerLine) {
      const ByteView line = ByteView(bytes).subspan(at, std::min(kBytesPerLine, bytes.size() - at));
      text += "  .hex " + hex(line) + '\n';
    }
  }
  return text;
}

/// The instructions by position. Words that are none, or that a mark divides, stay raw.
std::map<int64_t, std::optional<Instruction>> split_code(const Program& program) {
  std::set<int64_t> marks;
  for (const CodeMap* map : {&program.operator_at, &program.line_at, &program.expansion_at}) {
    for (const CodeMap::Change& change : map->changes()) marks.insert(change.word);
  }
  std::map<int64_t, std::optional<Instruction>> pieces;
  for (int64_t word = 0; word < std::ssize(program.code);) {
    const auto mark = marks.upper_bound(word);
    const int64_t end = std::min(mark == marks.end() ? INT64_MAX : *mark, std::ssize(program.code));
    const auto instruction = try_decode(std::span(program.code).subspan(word, end - word));
    pieces.emplace(word, instruction);
    word += instruction ? encoding_of(instruction->opcode).words : 1;
  }
  return pieces;
}

/// Declares operators in their order, each as late as possible.
class OperatorLines {
 public:
  explicit OperatorLines(const Program& program) : operators_(program.operators) {}

  std::string switch_to(size_t index) {
    std::string text = declare_first(index + 1);
    if (current_ != index) text += fmt::format("\n.resume {}\n", index);
    current_ = index;
    return text;
  }

  std::string declare_first(size_t count) {
    std::string text;
    for (; declared_ < count; current_ = declared_++) {
      const auto& [name, op] = operators_[declared_];
      text += fmt::format("\n.operator {}, op={}  # {}\n", quote(name), quote(op), declared_);
    }
    return text;
  }

 private:
  std::span<const OperatorDecl> operators_;
  size_t declared_ = 0;
  size_t current_ = 0;
};

std::string line_directive(const Program& program, int64_t word) {
  const std::string_view expansion = program.expansion_of(word);
  return fmt::format(".line {}{}\n", program.line_at.at(word),
                     expansion.empty() ? "" : ", " + quote(expansion));
}

std::string code(const Program& program) {
  const auto pieces = split_code(program);
  std::map<int64_t, std::string> labels;
  for (const auto& [word, instruction] : pieces) {
    if (instruction && definition_of(instruction->opcode).has(field::target) &&
        pieces.contains(instruction->target)) {
      labels[instruction->target] = fmt::format("at_{}", instruction->target);
    }
  }

  std::string line = line_directive(program, 0);
  std::string text = fmt::format("\n.source {}\n{}", quote(program.source), line);
  OperatorLines operators(program);
  auto named = program.operands.begin();
  auto part = program.parts.begin();
  for (const auto& [word, instruction] : pieces) {
    text += operators.switch_to(program.operator_at.at(word));
    if (std::string own = line_directive(program, word); own != line) text += line = std::move(own);
    if (labels.contains(word)) text += labels[word] + ":\n";
    for (; named != program.operands.end() && named->word <= word; ++named) {
      text += fmt::format("  .within {}={}\n", named->operand, quote(named->name));
    }
    for (; part != program.parts.end() && part->word <= word; ++part) text += part_line(*part);
    if (instruction) {
      const auto label = labels.find(instruction->target);
      const std::string target = label == labels.end() ? "" : label->second;
      text += "  " + assembly::format_instruction(*instruction, target) + '\n';
    } else {
      text += fmt::format("  .word {:#010x}\n", program.code[word]);
    }
  }
  return text + operators.declare_first(program.operators.size());
}

}  // namespace

std::string disassemble(const Program& program) {
  return declarations(program) + code(program) + constants(program);
}

std::string describe_instruction(const Program& program, int64_t word) {
  std::string text = fmt::format("word {}", word);
  if (word >= std::ssize(program.code)) return text;
  if (const std::string place = program.place_of(word); !place.empty()) text += " (" + place + ")";
  const std::optional<Instruction> instruction = try_decode(std::span(program.code).subspan(word));
  return fmt::format("{} of operator '{}': {}", text,
                     printable(program.operators[program.operator_at.at(word)].name),
                     instruction ? assembly::format_instruction(*instruction)
                                 : fmt::format(".word {:#010x}", program.code[word]));
}

}  // namespace tilesim
