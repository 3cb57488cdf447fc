#include "isa/assembly/statement.h"

#include <algorithm>
#include <array>

#include "isa/base/text.h"

namespace tilesim::assembly {
namespace {

constexpr std::array<std::string_view, 6> kDigraphs = {"==", "!=", "<=", ">=", "&&", "||"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_letter(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.';
}

size_t word_length(std::string_view rest) {
  const bool decimal = is_digit(rest[0]) && !rest.starts_with("0x") && !rest.starts_with("0X");
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const bool exponent_sign = decimal && (rest[length] == '-' || rest[length] == '+') &&
                               (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    if (!is_name_letter(rest[length]) && !exponent_sign) break;
  }
  return length;
}

/// Completes `token`, whose text so far is the rest of its line.
Token cut(Token token) {
  const std::string_view rest = token.text;
  size_t length = 1;
  if (is_name_letter(rest[0])) {
    token.kind = is_digit(rest[0]) ? Token::Kind::number : Token::Kind::name;
    length = word_length(rest);
  } else if (rest[0] == '"') {
    token.kind = Token::Kind::string;
    while (length < rest.size() && rest[length] != '"') length += rest[length] == '\\' ? 2 : 1;
    if (length++ >= rest.size()) throw TextError(token, "this string has no closing quote");
  } else if (std::ranges::count(kDigraphs, rest.substr(0, 2)) > 0) {
    length = 2;
  } else if (std::string_view("=,:[]()+-*/%<>!").find(rest[0]) == std::string_view::npos) {
    throw TextError(token, "unexpected character {}", quote(rest.substr(0, 1)));
  }
  token.text = rest.substr(0, length);
  return token;
}

void tokenize(std::string_view line, int64_t number, const Frame* frame,
              std::vector<Token>& tokens) {
  for (size_t at = 0; (at = line.find_first_not_of(" \t", at)) != std::string_view::npos;) {
    const std::string_view rest = line.substr(at);
    if (rest[0] == '#' || rest[0] == ';' || rest.starts_with("//")) return;
    tokens.push_back(cut({Token::Kind::symbol, rest, number, static_cast<int64_t>(at) + 1, frame}));
    at += tokens.back().text.size();
  }
}

void parse_line(Tokens tokens, const TakeStatement& take) {
  while (tokens.size() >= 2 && tokens[0].kind == Token::Kind::name && tokens[1].is(':')) {
    take({tokens[0], true, {}});
    tokens = tokens.subspan(2);
  }
  if (tokens.empty()) return;
  if (tokens[0].kind != Token::Kind::name) {
    throw TextError(tokens[0], "found '{}'; accepted: a mnemonic, a directive or a label",
                    printable(tokens[0].text));
  }
  Statement statement{tokens[0], false, {}};
  size_t first = 1;
  int depth = 0;
  for (size_t i = 1; i <= tokens.size() && tokens.size() > 1; ++i) {
    if (i == tokens.size() || (depth == 0 && tokens[i].is(','))) {
      statement.operands.push_back(
          parse_operand(tokens.subspan(first, i - first), tokens[first - 1]));
      first = i + 1;
    } else {
      depth += nesting_of(tokens[i]);
    }
  }
  take(std::move(statement));
}

std::string with_places(const Token& at, std::string_view message) {
  const auto place = [](const Token& token) {
    const std::string file = token.frame != nullptr ? fmt::format("{}:", token.frame->file) : "";
    return fmt::format("{}{}:{}", file, token.line, token.column);
  };
  constexpr int kMostFrames = 8;
  std::string text = fmt::format("{}: {}", place(at), message);
  int frames = 0;
  for (const Frame* frame = at.frame; frame != nullptr && !frame->how.empty();
       frame = frame->from.frame) {
    if (++frames > kMostFrames) return text + "\n  and so on";
    text += fmt::format("\n  {} at {}", frame->how, place(frame->from));
  }
  return text;
}

}  // namespace

int64_t main_line(const Token& token) {
  if (token.frame == nullptr) return 0;
  const Frame* main = token.frame;
  while (!main->how.empty()) main = main->from.frame;
  const Token* at = &token;
  while (at->frame->file != main->file) at = &at->frame->from;
  return at->line;
}

std::string expansion_of(const Token& token) {
  if (token.frame->how.empty()) return "";
  const auto place = [](const Token& at) {
    const std::string_view file = at.frame->file;
    return fmt::format("{}:{}", file.substr(file.find_last_of('/') + 1), at.line);
  };
  std::string text = place(token);
  for (const Frame* frame = token.frame; !frame->how.empty(); frame = frame->from.frame) {
    text += fmt::format(", {} at {}", frame->how, place(frame->from));
  }
  return text;
}

TextError::TextError(std::string text, const Token& at)
    : InputError("{}", with_places(at, text)),
      file(at.frame != nullptr ? at.frame->file : ""),
      line(at.line),
      reason(std::move(text)) {}

Operand parse_operand(Tokens tokens, const Token& before) {
  Operand operand;
  if (tokens.size() >= 2 && tokens[0].kind == Token::Kind::name && tokens[1].is('=')) {
    operand.key = tokens[0];
    tokens = tokens.subspan(2);
  }
  if (tokens.empty()) {
    const Token& last = operand.key.value_or(before);
    throw TextError(last, "a value is missing after '{}'", last.text);
  }
  operand.value.assign(tokens.begin(), tokens.end());
  return operand;
}

void parse_statements(std::string_view text, const TakeStatement& take, const Frame* frame) {
  const std::vector<std::string_view> lines = lines_of(text);
  std::vector<Token> tokens;
  for (int64_t number = 1; number <= std::ssize(lines); ++number) {
    tokenize(lines[number - 1], number, frame, tokens);
    const bool goes_on = number < std::ssize(lines) && !tokens.empty() && tokens.back().is(',');
    if (goes_on) continue;
    parse_line(tokens, take);
    tokens.clear();
  }
}

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_letter);
}

std::string quote(std::string_view bytes) {
  std::string text = "\"";
  for (const char byte : bytes) {
    const auto code = static_cast<uint8_t>(byte);
    if (byte == '"' || byte == '\\') text += '\\';
    text += code >= ' ' && code <= '~' ? std::string(1, byte) : fmt::format("\\x{:02x}", code);
  }
  return text + '"';
}

std::string unquote(const Token& string) {
  std::string bytes;
  for (std::string_view rest = string.text.substr(1, string.text.size() - 2); !rest.empty();) {
    if (rest[0] != '\\' || rest[1] == '\\' || rest[1] == '"') {
      if (rest[0] == '\\') rest.remove_prefix(1);
      bytes += rest[0];
      rest.remove_prefix(1);
      continue;
    }
    const auto code = parse_integer("0" + std::string(rest.substr(1, 3)));
    if (rest[1] != 'x' || rest.size() < 4 || !code) {
      throw TextError(string, R"(unknown escape in this string; accepted: \\, \" and \xHH)");
    }
    bytes += static_cast<char>(*code);
    rest.remove_prefix(4);
  }
  return bytes;
}

}  // namespace tilesim::assembly
