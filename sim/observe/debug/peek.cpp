#include "sim/observe/debug/peek.h"

#include "isa/base/text.h"

namespace tilesim {
namespace {

std::vector<int64_t> words_at(std::string_view place, const Program& program) {
  constexpr std::string_view kWord = "word";
  const bool by_word = place.starts_with(kWord);
  const std::optional<int64_t> number = parse_integer(place.substr(by_word ? kWord.size() : 0));
  if (!number) {
    throw InputError("the place is '{}'; accepted: a line such as 14, or a word such as word52",
                     printable(place));
  }
  std::vector<int64_t> words;
  for (int64_t word = 0; word < std::ssize(program.code);) {
    if (by_word ? word == *number : *number > 0 && program.line_at.at(word) == *number) {
      words.push_back(word);
    }
    const std::optional<Instruction> instruction =
        try_decode(std::span(program.code).subspan(word));
    word += instruction ? encoding_of(instruction->opcode).words : 1;
  }
  if (!words.empty()) return words;
  throw InputError("no instruction starts at {} {}; accepted: a line or a word that --log shows",
                   by_word ? kWord : "line", *number);
}

AddressRange range_of(std::string_view what, const Program& program, int64_t scratchpad_size) {
  std::vector<std::string_view> names;
  for (const BufferDecl& buffer : program.buffers) {
    if (buffer.space != Space::scratchpad) continue;
    if (buffer.name == what) return {buffer.address, buffer.address + buffer.bytes};
    names.emplace_back(buffer.name);
  }
  for (const TensorDecl& tensor : program.tensors) {
    if (!tensor.lies_in(Space::scratchpad)) continue;
    if (tensor.name == what) return tensor.tile().extent();
    names.emplace_back(tensor.name);
  }
  const size_t plus = what.find('+');
  const std::optional<int64_t> address = parse_integer(what.substr(0, plus));
  const std::optional<int64_t> bytes =
      plus == std::string_view::npos ? std::nullopt : parse_integer(what.substr(plus + 1));
  if (!address || !bytes) {
    throw InputError(
        "found '{}'{}; accepted: registers, ADDRESS+BYTES, or a buffer or tensor in the scratchpad",
        printable(what), suggestion(what, names));
  }
  if (*address < 0 || *bytes < 1 || *bytes > scratchpad_size - *address) {
    throw InputError("found {} bytes at {:#x}; accepted: 1 or more, within the scratchpad's {}",
                     *bytes, *address, scratchpad_size);
  }
  return {{Address(*address)}, Address(*address + *bytes)};
}

}  // namespace

Peek::Peek(std::string_view text, const Program& program, int64_t scratchpad_size) {
  const size_t at = text.rfind('@');
  if (at == std::string_view::npos) {
    throw InputError("there is no @; accepted: WHAT@WHERE, such as registers@14");
  }
  words = words_at(text.substr(at + 1), program);
  std::string_view what = text.substr(0, at);
  if (what == "registers") return;

  // A name may hold a colon of its own.
  if (const size_t colon = what.rfind(':'); colon != std::string_view::npos) {
    const auto* const named = std::ranges::find(kDataTypeNames, what.substr(colon + 1));
    if (named != kDataTypeNames.end()) {
      type = static_cast<DataType>(named - kDataTypeNames.begin());
      what = what.substr(0, colon);
    }
  }
  name = printable(what);
  range = range_of(what, program, scratchpad_size);
  if (type && range->size() % size_of(*type) != 0) {
    throw InputError("the range has {} bytes; accepted for {}: a multiple of {}", range->size(),
                     name_of(*type), size_of(*type));
  }
}

}  // namespace tilesim
