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

struct Frame;

struct Token {
  enum class Kind : uint8_t { name, number, string, symbol };

  Kind kind;
  std::string_view text;  // a string keeps its quotes
  int64_t line;
  int64_t column;
  const Frame* frame = nullptr;

  [[nodiscard]] bool is(std::string_view symbol) const {
    return kind == Kind::symbol && text == symbol;
  }
  [[nodiscard]] bool is(char symbol) const { return is({&symbol, 1}); }
};

using Tokens = std::span<const Token>;

/// How tokens came into the program: from a file, or as a copy of a macro's or a repetition's body.
struct Frame {
  std::string_view file;
  /// "in macro 'tile' called". It is empty for the main file, which has no `from`.
  std::string how;
  Token from;
};

/// The innermost line of the main file that leads to the token, or 0 if it has no file.
int64_t main_line(const Token& token);
/// "lib.s:12, in macro 'tile' called at main.s:30", or nothing for plain text of the main file.
std::string expansion_of(const Token& token);

/// An InputError whose message starts with "file:line:column: ", and ends with a line for each
/// frame that leads there.
class TextError : public InputError {
 public:
  template <class... Args>
  TextError(const Token& at, fmt::format_string<Args...> format, Args&&... args)
      : TextError(fmt::format(format, std::forward<Args>(args)...), at) {}

  std::string file;
  int64_t line;
  /// Without the place and the frames.
  std::string reason;

 private:
  TextError(std::string text, const Token& at);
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
void parse_statements(std::string_view text, const TakeStatement& take,
                      const Frame* frame = nullptr);

/// `before` is the token to blame if there are none.
Operand parse_operand(Tokens tokens, const Token& before);

/// By how much a token changes the depth of brackets and parentheses.
inline int nesting_of(const Token& token) {
  return token.is('[') || token.is('(') ? 1 : token.is(']') || token.is(')') ? -1 : 0;
}

bool is_name(std::string_view text);

/// Between any bytes and a string token.
std::string quote(std::string_view bytes);
std::string unquote(const Token& string);

}  // namespace tilesim::assembly
