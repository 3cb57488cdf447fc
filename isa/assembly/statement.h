#pragma once

// Assembly text cut into statements, without regard to what they mean.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "isa/base/error.h"

namespace tilesim::assembly {

inline constexpr int64_t kFormat = 1;

struct Token {
  enum class Kind : uint8_t { name, number, string, symbol };

  Kind kind;
  std::string_view text;  // a string keeps its quotes
  int64_t line;
  int64_t column;

  [[nodiscard]] bool is(char symbol) const { return kind == Kind::symbol && text[0] == symbol; }
};

using Tokens = std::span<const Token>;

/// An InputError whose message starts with "line:column: ".
class TextError : public InputError {
 public:
  template <class... Args>
  TextError(const Token& at, fmt::format_string<Args...> format, Args&&... args)
      : InputError("{}:{}: {}", at.line, at.column,
                   fmt::format(format, std::forward<Args>(args)...)) {}
};

/// Runs `action`, and places any InputError that has no place yet at the token.
template <class Action>
decltype(auto) at_token(const Token& token, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const TextError&) {
    throw;
  } catch (const InputError& error) {
    throw TextError(token, "{}", error.what());
  }
}

/// `value` or `key=value`. The value has at least one token.
struct Operand {
  std::optional<Token> key;
  std::vector<Token> value;
};

/// A label, a directive or an instruction.
struct Statement {
  Token head;
  bool is_label = false;
  std::vector<Operand> operands;
};

using TakeStatement = std::function<void(Statement&&)>;

/// Gives them in order. The tokens point into `text`.
void parse_statements(std::string_view text, const TakeStatement& take);

bool is_name(std::string_view text);

/// Between any bytes and a string token.
std::string quote(std::string_view bytes);
std::string unquote(const Token& string);

}  // namespace tilesim::assembly
