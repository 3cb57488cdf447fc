#include "isa/assembly/symbols.h"

#include "isa/assembly/expression.h"
#include "isa/types/elements.h"

namespace tilesim::assembly {
namespace {

std::optional<int64_t> register_number(std::string_view name, char prefix) {
  const bool digits =
      name.size() > 1 && name.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (!digits || lower_case(name)[0] != prefix) return std::nullopt;
  return parse_integer(name.substr(1));
}

}  // namespace

void Symbols::check_new(const Token& name) const {
  if (register_number(name.text, 'r')) {
    throw TextError(name, "'{}' reads as a register, so it cannot be a symbol", name.text);
  }
  if (values_.contains(name.text) || registers_.contains(name.text)) {
    throw TextError(name, "'{}' is already defined", name.text);
  }
}

void Symbols::define(const Token& name, int64_t value, std::optional<Region> region) {
  check_new(name);
  values_.emplace(name.text, value);
  if (region) regions_.emplace(name.text, *region);
}

void Symbols::name_register(const Token& name, const Token& number) {
  check_new(name);
  for (const auto& [prefix, count] : {std::pair{'r', kRegisterCount}, {'p', kParamRegisterCount}}) {
    const std::optional<int64_t> found = register_of(number, prefix);
    if (!found || *found >= count) continue;
    registers_[name.text] = {prefix, *found};
    return;
  }
  throw TextError(number, "found '{}'; accepted: a register, such as r1 or p1", number.text);
}

void Symbols::allot_register(const Token& name) {
  check_new(name);
  for (int64_t number = kRegisterCount - 1; number > 0; --number) {
    const auto has_it = [&](const auto& named) {
      return named.second.prefix == 'r' && named.second.number == number;
    };
    if (std::ranges::any_of(registers_, has_it)) continue;
    registers_[name.text] = {'r', number, /*is_allotted=*/true};
    return;
  }
  throw TextError(name, "all {} registers have names; accepted: NAME=REGISTER, to share one",
                  kRegisterCount - 1);
}

std::optional<int64_t> Symbols::register_of(const Token& name, char prefix) const {
  if (const auto found = registers_.find(name.text); found != registers_.end()) {
    return found->second.prefix == prefix ? std::optional(found->second.number) : std::nullopt;
  }
  const std::optional<int64_t> number = register_number(name.text, prefix);
  for (const auto& [other, named] : registers_) {
    if (!named.is_allotted || named.prefix != prefix || named.number != number) continue;
    throw TextError(name, ".reg has given {} to '{}'; accepted: that name, or another register",
                    name.text, other);
  }
  return number;
}

const Region* Symbols::region_named(const Token& name) const {
  const auto found = regions_.find(name.text);
  return found == regions_.end() ? nullptr : &found->second;
}

std::optional<Mention> Symbols::region_in(Tokens address) const {
  const auto is_region = [&](const Token& token) { return regions_.contains(token.text); };
  if (std::ranges::none_of(address, is_region)) return std::nullopt;
  const std::vector<Mention> mentions =
      evaluate(address, *this, /*may_add_register=*/true).mentions;
  return mentions.size() == 1 ? std::optional(mentions[0]) : std::nullopt;
}

int64_t Symbols::value_of(const Token& name) const {
  if (const auto found = values_.find(name.text); found != values_.end()) return found->second;
  if (register_number(name.text, 'r') || registers_.contains(name.text)) {
    throw misplaced_register(name);
  }
  const auto known = names_of(values_, [](const auto& entry) { return entry.first; });
  throw TextError(name, "'{}' is not defined{}", name.text, suggestion(name.text, known));
}

int64_t Symbols::integer(Tokens tokens) const {
  return evaluate(tokens, *this, /*may_add_register=*/false).value;
}

int64_t Symbols::integer(Tokens tokens, Bounds bounds, std::string_view what) const {
  const int64_t value = integer(tokens);
  if (bounds.contains(value)) return value;
  throw TextError(tokens[0], "{} is {}; accepted: {} to {}", what, value, bounds.min, bounds.max);
}

Pointer Symbols::pointer(Tokens tokens) const {
  const Evaluated address = evaluate(tokens, *this, /*may_add_register=*/true);
  int64_t offset = address.value;
  if (address.base && offset < 0 && offset >= INT32_MIN) offset = static_cast<uint32_t>(offset);
  return {Address(offset), address.base.value_or(Register::zero)};
}

std::vector<int64_t> Symbols::integers(Tokens list) const {
  std::vector<int64_t> values;
  for (const Tokens item : list_items(list)) values.push_back(integer(item));
  return values;
}

void Symbols::append_element(Tokens tokens, DataType type, Bytes& bytes) const {
  const int64_t size = size_of(type);
  bytes.resize(bytes.size() + size);
  const ByteSpan element = std::span(bytes).last(size);
  if (is_float(type) && !lower_case(tokens[0].text).starts_with("0x")) {
    return encode_floats(type, std::array{real_of<float>(tokens)}, element);
  }
  const Bounds bounds =
      is_float(type) ? Bounds{0, (int64_t{1} << (8 * size)) - 1} : bounds_of(type);
  const int64_t value = integer(tokens, bounds, fmt::format("this {} value", name_of(type)));
  std::memcpy(element.data(), &value, size);
}

}  // namespace tilesim::assembly
