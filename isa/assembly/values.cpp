#include "isa/assembly/values.h"

#include "isa/base/limits.h"
#include "isa/types/elements.h"

namespace tilesim::assembly {
namespace {

/// Recursive descent. A register counts as 0 and is noted, where it stands as a term of the sum.
class Expression {
 public:
  Expression(Tokens tokens, const Symbols& symbols) : tokens_(tokens), symbols_(symbols) {}

  int64_t evaluate(std::optional<Register>* base) {
    const int64_t value = sum(base);
    if (next_ < tokens_.size()) {
      throw TextError(tokens_[next_], "unexpected '{}'; is a comma missing before it?",
                      printable(tokens_[next_].text));
    }
    return value;
  }

 private:
  bool take(char symbol) {
    const bool there = next_ < tokens_.size() && tokens_[next_].is(symbol);
    next_ += there ? 1 : 0;
    return there;
  }

  [[nodiscard]] int64_t checked(Wide value) const {
    if (saturate(value) != value) throw TextError(tokens_[0], "this value does not fit 64 bits");
    return static_cast<int64_t>(value);
  }

  bool take_register(std::optional<Register>* base) {
    if (base == nullptr || *base || next_ == tokens_.size()) return false;
    const std::optional<int64_t> number = register_number(tokens_[next_].text, 'r');
    if (!number || *number >= kRegisterCount) return false;
    *base = static_cast<Register>(*number);
    ++next_;
    return true;
  }

  int64_t sum(std::optional<Register>* base) {
    int64_t value = take_register(base) ? 0 : product();
    while (true) {
      if (take('+')) {
        value = checked(Wide{value} + (take_register(base) ? 0 : product()));
      } else if (take('-')) {
        value = checked(Wide{value} - product());
      } else {
        return value;
      }
    }
  }

  int64_t product() {
    int64_t value = factor();
    while (true) {
      if (take('*')) {
        value = checked(Wide{value} * factor());
      } else if (take('/')) {
        const int64_t divisor = factor();
        if (divisor == 0) throw TextError(tokens_[next_ - 1], "this divides by zero");
        value = checked(Wide{value} / divisor);
      } else {
        return value;
      }
    }
  }

  int64_t factor() {
    if (next_ == tokens_.size()) {
      throw TextError(tokens_.back(), "a value is missing after '{}'", tokens_.back().text);
    }
    const Token& token = tokens_[next_++];
    if (token.text == "padded" && next_ < tokens_.size() && tokens_[next_].is('(')) {
      const int64_t alignment = symbols_.alignment();
      return checked((Wide{factor()} + alignment - 1) & -Wide{alignment});
    }
    if (token.kind == Token::Kind::name) return symbols_.value_of(token);
    if (const std::optional<int64_t> number = parse_integer(token.text)) return *number;
    if (!token.is('-') && !token.is('(')) {
      throw TextError(token, "found '{}'; accepted: an integer or a symbol", printable(token.text));
    }
    if (++depth_ > kMaxNesting) {
      throw TextError(token, "this is nested too deeply; accepted: {} levels", kMaxNesting);
    }
    const int64_t value = token.is('-') ? checked(-Wide{factor()}) : sum(nullptr);
    if (token.is('(') && !take(')')) throw TextError(token, "this '(' has no ')'");
    --depth_;
    return value;
  }

  Tokens tokens_;
  const Symbols& symbols_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

std::optional<int64_t> register_number(std::string_view name, char prefix) {
  const bool digits =
      name.size() > 1 && name.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (!digits || lower_case(name)[0] != prefix) return std::nullopt;
  return parse_integer(name.substr(1));
}

void Symbols::check_new(const Token& name) const {
  if (register_number(name.text, 'r')) {
    throw TextError(name, "'{}' reads as a register, so it cannot be a symbol", name.text);
  }
  if (values_.contains(name.text)) throw TextError(name, "'{}' is already defined", name.text);
}

void Symbols::define(const Token& name, int64_t value, std::optional<Region> region) {
  check_new(name);
  values_.emplace(name.text, value);
  if (region) regions_.emplace(name.text, *region);
}

std::optional<std::pair<Token, Region>> Symbols::region_in(Tokens address) const {
  const auto is_region = [&](const Token& token) { return regions_.contains(token.text); };
  if (std::ranges::count_if(address, is_region) != 1) return std::nullopt;
  const Token& name = *std::ranges::find_if(address, is_region);
  return std::pair(name, regions_.at(name.text));
}

int64_t Symbols::value_of(const Token& name) const {
  if (const auto found = values_.find(name.text); found != values_.end()) return found->second;
  if (register_number(name.text, 'r')) {
    throw TextError(name, "{} cannot stand here; an address may add only one register, r0 to r{}",
                    name.text, kRegisterCount - 1);
  }
  const auto known = names_of(values_, [](const auto& entry) { return entry.first; });
  throw TextError(name, "'{}' is not defined{}", name.text, suggestion(name.text, known));
}

int64_t Symbols::integer(Tokens tokens) const {
  return Expression(tokens, *this).evaluate(nullptr);
}

int64_t Symbols::integer(Tokens tokens, Bounds bounds, std::string_view what) const {
  const int64_t value = integer(tokens);
  if (bounds.contains(value)) return value;
  throw TextError(tokens[0], "{} is {}; accepted: {} to {}", what, value, bounds.min, bounds.max);
}

Pointer Symbols::pointer(Tokens tokens) const {
  std::optional<Register> base;
  int64_t offset = Expression(tokens, *this).evaluate(&base);
  if (base && offset < 0 && offset >= INT32_MIN) offset = static_cast<uint32_t>(offset);
  return {Address(offset), base.value_or(Register::zero)};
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

std::vector<Tokens> list_items(Tokens tokens) {
  if (!tokens[0].is('[')) return {tokens};
  if (!tokens.back().is(']')) throw TextError(tokens[0], "this list does not end with ']'");
  std::vector<Tokens> items;
  for (size_t first = 1, i = 1; i < tokens.size() && tokens.size() > 2; ++i) {
    if (!tokens[i].is(',') && i + 1 < tokens.size()) continue;
    if (i == first) throw TextError(tokens[i], "a value is missing before '{}'", tokens[i].text);
    items.push_back(tokens.subspan(first, i - first));
    first = i + 1;
  }
  return items;
}

std::string text_of(Tokens tokens) {
  if (tokens.size() == 1 && tokens[0].kind == Token::Kind::string) return unquote(tokens[0]);
  if (tokens.size() == 2 && tokens[0].is('-')) return "-" + std::string(tokens[1].text);
  if (tokens.size() == 1) return std::string(tokens[0].text);
  throw TextError(tokens[1], "unexpected '{}'; accepted here: a single name, number or string",
                  printable(tokens[1].text));
}

template <class Real>
Real real_of(Tokens tokens) {
  const std::string text = text_of(tokens);
  if (const std::optional<Real> value = parse_real<Real>(text)) return *value;
  throw TextError(tokens[0], "found '{}'; accepted: a real number", printable(text));
}
template float real_of(Tokens);
template double real_of(Tokens);

size_t choice_of(Tokens tokens, Names choices, std::string_view what) {
  return at_token(tokens[0], [&] { return index_of(lower_case(text_of(tokens)), choices, what); });
}

Operands::Operands(const Statement& statement, Names names) : statement_(statement) {
  bool keyed = false;
  for (const Operand& operand : statement.operands) {
    const Token& first = operand.key ? *operand.key : operand.value[0];
    size_t index = given_.size();
    if (operand.key) {
      index = choice_of({&first, 1}, names, fmt::format("{} operand", statement.head.text));
      keyed = true;
    } else if (keyed || index == names.size()) {
      throw TextError(first, "{}; accepted for {}: {}",
                      keyed ? "this operand needs a name" : "one operand too many",
                      statement.head.text, names.empty() ? "none" : join(names));
    }
    if (!given_.emplace(names[index], operand.value).second) {
      throw TextError(first, "{} is given twice", names[index]);
    }
  }
}

std::optional<Tokens> Operands::find(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? std::nullopt : std::optional(found->second);
}

Tokens Operands::operator[](std::string_view name) const {
  if (const std::optional<Tokens> tokens = find(name)) return *tokens;
  throw TextError(statement_.head, "{} needs the operand {}", statement_.head.text, name);
}

}  // namespace tilesim::assembly
