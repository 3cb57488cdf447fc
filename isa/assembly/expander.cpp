#include "isa/assembly/expander.h"

#include "isa/assembly/values.h"
#include "isa/base/file.h"
#include "isa/encoding/table.h"

namespace tilesim::assembly {
namespace {

/// What a frame counts as, since it takes about as much memory.
constexpr int64_t kFrameTokens = 8;

/// In lower case. A label has none.
std::string head_of(const Statement& statement) {
  return statement.is_label ? "" : lower_case(statement.head.text);
}

/// The directive that ends the block which this one opens, or nothing.
std::string_view end_of(std::string_view head) {
  return head == ".macro" ? ".endm" : head == ".rept" ? ".endr" : head == ".if" ? ".endif" : "";
}

bool is_end(std::string_view head) {
  return head == ".endm" || head == ".endr" || head == ".endif";
}
bool is_branch(std::string_view head) { return head == ".elif" || head == ".else"; }

bool is_mnemonic(std::string_view head) {
  return std::ranges::count(instruction_table(), head, &InstructionDef::mnemonic) > 0;
}

/// Gathers the statements of each outermost block.
class BlockGatherer {
 public:
  /// Whether the statement belongs to a block, which then has it.
  bool takes(Statement& statement) {
    if (open_.empty() && !statement.head.text.starts_with('.')) return false;
    const std::string head = head_of(statement);
    const std::string_view due = open_.empty() ? "" : end_of(lower_case(open_.back().text));
    if ((is_end(head) && head != due) || (is_branch(head) && due != ".endif")) {
      if (open_.empty()) throw TextError(statement.head, "this {} belongs to no block", head);
      throw TextError(statement.head, "found {}; accepted: {}, for the {} in line {}", head, due,
                      open_.back().text, open_.back().line);
    }
    if (open_.empty() && end_of(head).empty()) return false;
    if (is_end(head) || head == ".else") (void)Operands(statement, {});
    if (is_end(head)) open_.pop_back();
    if (!end_of(head).empty()) open_.push_back(statement.head);
    if (!open_.empty()) block_.push_back(std::move(statement));
    return true;
  }

  /// Empty unless one has just ended.
  std::vector<Statement> ended() {
    return open_.empty() ? std::exchange(block_, {}) : std::vector<Statement>();
  }

  void finish() const {
    if (open_.empty()) return;
    const Token& head = open_.back();
    throw TextError(head, "this {} has no {}", head.text, end_of(lower_case(head.text)));
  }

 private:
  std::vector<Token> open_;
  std::vector<Statement> block_;
};

/// The names that a statement defines, of the kinds that belong to one copy of a body.
std::vector<Token> local_names(const Statement& statement) {
  if (statement.is_label) return {statement.head};
  const std::string head = head_of(statement);
  const std::vector<Operand>& operands = statement.operands;
  std::vector<Token> names;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto& [key, value] = operands[i];
    if (head == ".reg") names.push_back(key.value_or(value[0]));
    if ((head == ".equ" && i == 0) || (head == ".rept" && i == 1)) names.push_back(value[0]);
  }
  return names;
}

/// Puts bound tokens in the place of names. Those of the body move into the copy's frame, while an
/// argument's stay where the call has them.
struct Substitution {
  const std::map<std::string_view, std::vector<Token>>& bindings;
  const Frame* frame;

  [[nodiscard]] std::vector<Token> operator()(Tokens tokens) const {
    const auto computes = [&](size_t i) {
      return i < tokens.size() && tokens[i].kind == Token::Kind::symbol &&
             nesting_of(tokens[i]) == 0 && !tokens[i].is(',') && !tokens[i].is(':');
    };
    std::vector<Token> result;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const auto put = [&](Token::Kind kind, std::string_view text) {
        result.push_back({kind, text, tokens[i].line, tokens[i].column, frame});
      };
      const auto bound = bindings.find(tokens[i].text);
      if (bound == bindings.end()) {
        put(tokens[i].kind, tokens[i].text);
      } else if (bound->second[0].frame == nullptr) {  // a local name, or a count
        put(bound->second[0].kind, bound->second[0].text);
      } else {
        const bool enclosed = bound->second.size() > 1 && (computes(i - 1) || computes(i + 1));
        if (enclosed) put(Token::Kind::symbol, "(");
        result.insert(result.end(), bound->second.begin(), bound->second.end());
        if (enclosed) put(Token::Kind::symbol, ")");
      }
    }
    return result;
  }

  /// A name that must stay one.
  [[nodiscard]] Token operator()(const Token& name) const {
    const std::string_view text = name_in((*this)({&name, 1})).text;
    return {name.kind, text, name.line, name.column, frame};
  }

  [[nodiscard]] Statement operator()(const Statement& statement) const {
    Statement copy{(*this)(statement.head), statement.is_label};
    const bool defines_keys = head_of(statement) == ".reg";
    for (const auto& [key, value] : statement.operands) {
      Operand& operand = copy.operands.emplace_back(Operand{key, (*this)(value)});
      if (operand.key) operand.key->frame = frame;
      if (key && defines_keys) operand.key = (*this)(*key);
    }
    return copy;
  }
};

}  // namespace

bool is_preamble(const Statement& statement) {
  if (!statement.head.text.starts_with('.')) return false;
  const std::string head = head_of(statement);
  return head == ".format" || head == ".machine" || head == ".extension";
}

void Expander::expand(const Evaluate& evaluate, const TakeStatement& take) {
  evaluate_ = &evaluate;
  take_ = &take;
  macros_.clear();
  seen_.clear();
  copies_ = tokens_ = 0;
  run_file(text_, main_);
}

void Expander::run(const Source& source) {
  BlockGatherer gatherer;
  source([&](Statement&& statement) {
    if (!gatherer.takes(statement)) return run_statement(std::move(statement));
    Block block = gatherer.ended();
    if (!block.empty() && *evaluate_) run_block(std::move(block));
  });
  gatherer.finish();
}

void Expander::run_file(std::string_view text, const Frame& frame) {
  run([&](const TakeStatement& take) { parse_statements(text, take, &frame); });
}

void Expander::run_block(Block block) {
  const std::string head = head_of(block[0]);
  if (head == ".macro") return define_macro(std::move(block));
  nest(block[0].head, /*is_block=*/true, [&] { head == ".rept" ? repeat(block) : choose(block); });
}

void Expander::run_statement(Statement statement) {
  const std::string head = head_of(statement);
  if (is_in_block_ && is_preamble(statement)) {
    throw TextError(statement.head, "{} stands in a block; accepted: outside .macro, .rept and .if",
                    head);
  }
  if (head == ".include") return include(statement);
  if (const auto macro = macros_.find(head); macro != macros_.end()) {
    return call(macro->second, statement);
  }
  // The table must not be asked before the extensions are known.
  if (head == "sync" && *evaluate_ && !is_mnemonic(head)) {
    statement.head.text = "signal";
    (*take_)(Statement(statement));
    statement.head.text = "wait";
  }
  (*take_)(std::move(statement));
}

void Expander::run_copy(Body body, const Token& from, std::string how, Bindings bindings) {
  spend(kFrameTokens, from);
  if (body.empty()) return;
  const Frame& frame = frames_.emplace_back(Frame{body[0].head.frame->file, std::move(how), from});
  ++copies_;
  for (const Statement& statement : body) {
    for (const Token& name : local_names(statement)) {
      if (name.kind != Token::Kind::name || bindings.contains(name.text)) continue;
      bindings[name.text] = {made(name.kind, fmt::format("{}@{}", name.text, copies_))};
    }
  }
  const Substitution substitute{bindings, &frame};
  run([&](const TakeStatement& take) {
    for (const Statement& statement : body) {
      Statement copy = substitute(statement);
      spend(1, from);
      for (const Operand& operand : copy.operands) spend(std::ssize(operand.value), from);
      take(std::move(copy));
    }
  });
}

void Expander::define_macro(Block block) {
  std::vector<Operand> operands = block[0].operands;
  if (operands.empty() || operands[0].key) throw TextError(block[0].head, ".macro needs a name");
  const std::vector<Token> first = operands[0].value;
  const Token& name = name_in(Tokens(first).first(1));
  if (first.size() > 1) {  // no comma follows the name
    operands[0] = parse_operand(Tokens(first).subspan(1), name);
  } else {
    operands.erase(operands.begin());
  }
  const std::string head = lower_case(name.text);
  if (head.starts_with('.') || is_mnemonic(head) || macros_.contains(head)) {
    throw TextError(
        name,
        "'{}' is taken; accepted: a name that no instruction or macro has, without a leading dot",
        name.text);
  }
  Macro macro{.block = std::move(block)};
  for (const auto& [key, value] : operands) {
    const Token& parameter = key ? *key : name_in(value);
    if (std::ranges::count(macro.parameters, parameter.text) > 0) {
      throw TextError(parameter, "'{}' is already a parameter", parameter.text);
    }
    macro.parameters.push_back(parameter.text);
    if (key) macro.defaults[parameter.text] = value;
  }
  macros_.emplace(head, std::move(macro));
}

void Expander::call(const Macro& macro, const Statement& statement) {
  const Operands operands(statement, macro.parameters);
  Bindings bindings = macro.defaults;
  for (const std::string_view parameter : macro.parameters) {
    if (!operands.find(parameter) && bindings.contains(parameter)) continue;
    const Tokens argument = operands[parameter];
    bindings[parameter].assign(argument.begin(), argument.end());
  }
  nest(statement.head, /*is_block=*/true, [&] {
    run_copy(Body(macro.block).subspan(1), statement.head,
             fmt::format("in macro '{}' called", statement.head.text), std::move(bindings));
  });
}

void Expander::repeat(const Block& block) {
  const Operands operands(block[0], std::to_array<std::string_view>({"count", "counter"}));
  const int64_t count = (*evaluate_)(operands["count"]);
  if (count < 0) throw TextError(operands["count"][0], "the count is {}; accepted: from 0", count);
  const std::optional<Tokens> counter = operands.find("counter");
  for (int64_t pass = 0; pass < count; ++pass) {
    Bindings bindings;
    if (counter) {
      bindings[name_in(*counter).text] = {made(Token::Kind::number, std::to_string(pass))};
    }
    run_copy(Body(block).subspan(1), block[0].head,
             fmt::format("in copy {} of the .rept", pass + 1), std::move(bindings));
  }
}

void Expander::choose(const Block& block) {
  std::vector<size_t> starts;
  int depth = 0;
  for (size_t i = 0; i < block.size(); ++i) {
    const std::string head = head_of(block[i]);
    if (i == 0 || (depth == 1 && is_branch(head))) {
      if (i > 0 && head_of(block[starts.back()]) == ".else") {
        throw TextError(block[i].head, "found {} after .else; accepted: .endif", head);
      }
      starts.push_back(i);
    }
    depth += is_end(head) ? -1 : end_of(head).empty() ? 0 : 1;
  }
  starts.push_back(block.size());
  constexpr std::array<std::string_view, 1> kCondition = {"condition"};
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    const Statement& test = block[starts[i]];
    if (head_of(test) != ".else" && (*evaluate_)(Operands(test, kCondition)[kCondition[0]]) == 0) {
      continue;
    }
    return run([&](const TakeStatement& take) {
      for (size_t at = starts[i] + 1; at < starts[i + 1]; ++at) take(Statement(block[at]));
    });
  }
}

void Expander::include(const Statement& statement) {
  const Tokens name = Operands(statement, std::to_array<std::string_view>({"file"}))["file"];
  const std::string path = path_beside(std::string(name[0].frame->file), text_of(name));
  const bool is_new = seen_.insert(path).second;
  if (!files_.contains(path)) {
    files_[path] = at_token(name[0], [&] { return read_file(path); });
    if (included_ != nullptr) included_->push_back(path);
  }
  const auto file = files_.find(path);
  if (!is_new) spend(kFrameTokens + std::ssize(file->second) / 4, statement.head);
  nest(statement.head, /*is_block=*/false, [&] {
    run_file(as_text(file->second),
             frames_.emplace_back(Frame{file->first, "included", statement.head}));
  });
}

void Expander::nest(const Token& at, bool is_block, const std::function<void()>& action) {
  if (++depth_ > kMaxNesting) {
    throw TextError(at, "this is nested too deeply; accepted: {} levels", kMaxNesting);
  }
  const bool was_in_block = std::exchange(is_in_block_, is_in_block_ || is_block);
  action();
  is_in_block_ = was_in_block;
  --depth_;
}

void Expander::spend(int64_t tokens, const Token& at) {
  tokens_ += tokens;
  if (tokens_ <= kMaxExpandedTokens) return;
  throw TextError(at, "this makes too much text; accepted: {} tokens in all",
                  with_commas(kMaxExpandedTokens));
}

Token Expander::made(Token::Kind kind, std::string text) {
  return {kind, *texts_.insert(std::move(text)).first};
}

}  // namespace tilesim::assembly
