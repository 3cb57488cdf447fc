#include "isa/assembly/expression.h"

#include "isa/base/limits.h"

namespace tilesim::assembly {
namespace {

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
  Wide (*apply)(Wide, Wide);
};

// clang-format off
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", 1, [](Wide a, Wide b) -> Wide { return a != 0 || b != 0 ? 1 : 0; }},
    {"&&", 2, [](Wide a, Wide b) -> Wide { return a != 0 && b != 0 ? 1 : 0; }},
    {"==", 3, [](Wide a, Wide b) -> Wide { return a == b ? 1 : 0; }},
    {"!=", 3, [](Wide a, Wide b) -> Wide { return a != b ? 1 : 0; }},
    {"<",  4, [](Wide a, Wide b) -> Wide { return a < b ? 1 : 0; }},
    {"<=", 4, [](Wide a, Wide b) -> Wide { return a <= b ? 1 : 0; }},
    {">",  4, [](Wide a, Wide b) -> Wide { return a > b ? 1 : 0; }},
    {">=", 4, [](Wide a, Wide b) -> Wide { return a >= b ? 1 : 0; }},
    {"+",  5, [](Wide a, Wide b) { return a + b; }},
    {"-",  5, [](Wide a, Wide b) { return a - b; }},
    {"*",  6, [](Wide a, Wide b) { return a * b; }},
    {"/",  6, [](Wide a, Wide b) { return a / b; }},
    {"%",  6, [](Wide a, Wide b) { return a % b; }}});
// clang-format on

constexpr auto kFunctions =
    std::to_array<std::string_view>({"padded", "min", "max", "sizeof", "stride"});

/// Precedence climbing.
class Expression {
 public:
  Expression(Tokens tokens, const Symbols& symbols) : tokens_(tokens), symbols_(symbols) {}

  Evaluated whole(bool may_add_register) && {
    const Term term = binary(1);
    if (next_ < tokens_.size()) {
      throw TextError(tokens_[next_], "unexpected '{}'; is a comma missing before it?",
                      printable(tokens_[next_].text));
    }
    result_.value = may_add_register ? term.value : constant(term);
    return std::move(result_);
  }

 private:
  struct Term {
    int64_t value = 0;
    const Token* added_register = nullptr;
  };

  static int64_t constant(const Term& term) {
    if (term.added_register != nullptr) throw misplaced_register(*term.added_register);
    return term.value;
  }

  [[nodiscard]] bool sees(char symbol) const {
    return next_ < tokens_.size() && tokens_[next_].is(symbol);
  }

  bool take(char symbol) {
    const bool there = sees(symbol);
    next_ += there ? 1 : 0;
    return there;
  }

  void expect(char symbol, const Token& opening) {
    if (!take(symbol)) throw TextError(opening, "this '{}' has no '{}'", opening.text, symbol);
  }

  const Token& next() {
    if (next_ == tokens_.size()) {
      throw TextError(tokens_.back(), "a value is missing after '{}'", tokens_.back().text);
    }
    return tokens_[next_++];
  }

  [[nodiscard]] int64_t checked(Wide value) const {
    if (saturate(value) != value) throw TextError(tokens_[0], "this value does not fit 64 bits");
    return static_cast<int64_t>(value);
  }

  int64_t integer() { return constant(binary(1)); }

  Term binary(int least_precedence) {
    Term left = unary();
    while (next_ < tokens_.size()) {
      const Token& symbol = tokens_[next_];
      const auto* row = std::ranges::find_if(
          kBinaryOperators, [&](const BinaryOperator& one) { return symbol.is(one.symbol); });
      if (row == kBinaryOperators.end() || row->precedence < least_precedence) break;
      ++next_;
      const bool decided = symbol.is(left.value == 0 ? "&&" : "||");
      const bool was_needed = std::exchange(is_needed_, is_needed_ && !decided);
      const Term right = binary(row->precedence + 1);
      is_needed_ = was_needed;
      left = combined(left, symbol, *row, right);
    }
    return left;
  }

  [[nodiscard]] Term combined(const Term& left, const Token& symbol, const BinaryOperator& row,
                              const Term& right) const {
    const bool adds = symbol.is('+');
    const int64_t a = adds || symbol.is('-') ? left.value : constant(left);
    const int64_t b = adds && left.added_register == nullptr ? right.value : constant(right);
    if (b == 0 && (symbol.is('/') || symbol.is('%'))) {
      if (is_needed_) throw TextError(tokens_[next_ - 1], "this divides by zero");
      return {};
    }
    return {checked(row.apply(a, b)),
            left.added_register != nullptr ? left.added_register : right.added_register};
  }

  Term unary() {
    const Token& token = next();
    if (token.kind == Token::Kind::name && !sees('(') && !sees('[')) return named(token);
    if (const std::optional<int64_t> number = parse_integer(token.text)) return {*number};
    if (++depth_ > kMaxNesting) {
      throw TextError(token, "this is nested too deeply; accepted: {} levels", kMaxNesting);
    }
    const Term term = nested(token);
    --depth_;
    return term;
  }

  Term nested(const Token& token) {
    if (token.kind == Token::Kind::name) return {sees('(') ? call(token) : indexed(token)};
    if (token.is('-')) return {checked(-Wide{constant(unary())})};
    if (token.is('!')) return {constant(unary()) == 0 ? 1 : 0};
    if (!token.is('(')) {
      throw TextError(token, "found '{}'; accepted: an integer or a symbol", printable(token.text));
    }
    const Term term = binary(1);
    expect(')', token);
    return term;
  }

  Term named(const Token& name) {
    const std::optional<int64_t> number = symbols_.register_of(name, 'r');
    if (number && *number < kRegisterCount) {
      result_.base = static_cast<Register>(*number);
      return {0, &name};
    }
    if (const Region* region = symbols_.region_named(name)) {
      result_.mentions.push_back({name, *region});
    }
    return {symbols_.value_of(name)};
  }

  [[nodiscard]] const Region& region(const Token& name, bool with_shape) const {
    const Region* found = symbols_.region_named(name);
    if (found != nullptr && (found->tile || !with_shape)) return *found;
    (void)symbols_.value_of(name);
    throw TextError(name, "'{}' has no {}; accepted: a tensor, or a buffer or data{}", name.text,
                    with_shape ? "shape" : "size", with_shape ? " with a type and a shape" : "");
  }

  int64_t call(const Token& name) {
    const std::string_view function = kFunctions.at(choice_of({&name, 1}, kFunctions, "function"));
    const Token& opening = next();
    int64_t value = 0;
    if (function == "sizeof") {
      value = region(next(), /*with_shape=*/false).range.size();
    } else if (function == "stride") {
      const Dims strides = region(next(), /*with_shape=*/true).tile.value().strides;
      const int64_t rank = std::ssize(strides);
      value = strides[position(take(',') ? integer() : 0, rank, rank - 1, "axis")];
    } else if (function == "padded") {
      const int64_t alignment = symbols_.alignment();
      value = checked((Wide{integer()} + alignment - 1) & -Wide{alignment});
    } else {
      value = integer();
      while (take(',')) {
        const int64_t other = integer();
        value = function == "min" ? std::min(value, other) : std::max(value, other);
      }
    }
    expect(')', opening);
    return value;
  }

  /// A negative one counts from the end.
  [[nodiscard]] int64_t position(int64_t value, int64_t size, int64_t last,
                                 std::string_view what) const {
    if (value >= -size && value <= last) return value < 0 ? value + size : value;
    throw TextError(tokens_[next_ - 1], "this {} is {}; accepted: {} to {}", what, value, -size,
                    last);
  }

  /// After the colon of `first:end:step`.
  Tile sliced(const Tile& tile, size_t axis, std::optional<int64_t> first) {
    const int64_t size = tile.shape[axis];
    const auto is_left_out = [&] { return sees(':') || sees(',') || sees(']'); };
    std::optional<int64_t> end;
    if (!is_left_out()) end = position(integer(), size, size, "end");
    const int64_t step = take(':') && !is_left_out() ? integer() : 1;
    if (step == 0 || step < -INT32_MAX || step > INT32_MAX)
      throw TextError(tokens_[next_ - 1], "this step is {}; accepted: 32 bits, other than 0", step);
    const int64_t start = first.value_or(step > 0 ? 0 : size - 1);
    const int64_t span = step > 0 ? end.value_or(size) - start : start - end.value_or(-1);
    if (span <= 0)
      throw TextError(tokens_[next_ - 1], "this slice is empty; accepted: one with an element");
    return tile.slice(axis, start, ceil_div(span, std::abs(step)), step);
  }

  /// As in NumPy, an index drops its axis and a slice keeps it.
  int64_t indexed(const Token& name) {
    Region part = region(name, /*with_shape=*/true);
    Tile& tile = part.tile.value();
    const Token& opening = next();
    Dims kept;
    size_t axis = 0;
    for (bool more = true; more; more = take(','), ++axis) {
      if (axis == tile.rank()) {
        throw TextError(opening, "there are too many indices; accepted: {}, as '{}' is {}",
                        tile.rank(), name.text, bracketed(region(name, true).tile.value().shape));
      }
      const int64_t size = tile.shape[axis];
      std::optional<int64_t> first;
      if (!sees(':')) first = position(integer(), size, size - 1, "index");
      const bool is_slice = take(':');
      if (is_slice) kept.push_back(static_cast<int64_t>(axis));
      tile = is_slice ? sliced(tile, axis, first) : tile.slice(axis, first.value(), 1);
    }
    expect(']', opening);
    for (; axis < tile.rank(); ++axis) kept.push_back(static_cast<int64_t>(axis));
    tile = tile.permuted(kept);
    part.is_whole_tile = true;
    result_.mentions.push_back({name, part});
    return tile.address.value;
  }

  Tokens tokens_;
  const Symbols& symbols_;
  Evaluated result_;
  size_t next_ = 0;
  int depth_ = 0;
  bool is_needed_ = true;  // false to the right of && or ||, once the left has decided
};

}  // namespace

Evaluated evaluate(Tokens tokens, const Symbols& symbols, bool may_add_register) {
  return Expression(tokens, symbols).whole(may_add_register);
}

TextError misplaced_register(const Token& name) {
  return {name, "{} cannot stand here; an address may add only one register, r0 to r{}", name.text,
          kRegisterCount - 1};
}

}  // namespace tilesim::assembly
