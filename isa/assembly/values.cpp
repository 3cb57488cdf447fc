#include "isa/assembly/values.h"

namespace tilesim::assembly {

std::vector<Tokens> list_items(Tokens tokens) {
  if (!tokens[0].is('[')) return {tokens};
  if (!tokens.back().is(']')) throw TextError(tokens[0], "this list does not end with ']'");
  std::vector<Tokens> items;
  int depth = 0;
  for (size_t first = 1, i = 1; i < tokens.size() && tokens.size() > 2; ++i) {
    depth += nesting_of(tokens[i]);
    if ((depth != 0 || !tokens[i].is(',')) && i + 1 < tokens.size()) continue;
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

const Token& name_in(Tokens tokens) {
  const std::string text = text_of(tokens);
  if (tokens[0].kind == Token::Kind::name) return tokens[0];
  throw TextError(tokens[0], "found '{}'; accepted: a name", printable(text));
}

size_t choice_of(Tokens tokens, Names choices, std::string_view what) {
  return at_token(tokens[0], [&] { return index_of(lower_case(text_of(tokens)), choices, what); });
}

Operands::Operands(const Statement& statement, Names names) : statement_(statement) {
  bool keyed = false;
  for (const Operand& operand : statement.operands) {
    const Token& first = operand.key ? *operand.key : operand.value[0];
    size_t index = given_.size();
    if (operand.key) {
      index = std::ranges::find(names, first.text) - names.begin();
      if (index == names.size())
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
