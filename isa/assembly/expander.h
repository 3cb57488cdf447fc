#pragma once

// Macros, repetitions, conditions and included files: from a text to its plain statements.

#include <deque>
#include <map>
#include <set>

#include "isa/assembly/statement.h"
#include "isa/base/bytes.h"

namespace tilesim::assembly {

/// Whether it must be known before any expression has a value, and so cannot stand in a block.
bool is_preamble(const Statement& statement);

/// The tokens that it gives point into it and into the text.
class Expander {
 public:
  using Evaluate = std::function<int64_t(Tokens)>;

  /// If set, `included` receives the path of each included file.
  Expander(std::string_view text, std::string_view path, std::vector<std::string>* included)
      : text_(text), main_{path}, included_(included) {}

  /// Gives the same statements, with the same local names, each time.
  void expand(const Evaluate& evaluate, const TakeStatement& take);
  /// Only those that no macro, repetition or condition holds.
  void outside_blocks(const TakeStatement& take) { expand(nullptr, take); }

 private:
  /// From the statement that opens it to the last before the one that ends it.
  using Block = std::vector<Statement>;
  using Body = std::span<const Statement>;
  using Bindings = std::map<std::string_view, std::vector<Token>>;
  using Source = std::function<void(const TakeStatement&)>;

  struct Macro {
    std::vector<std::string_view> parameters;
    Bindings defaults;
    Block block;
  };

  void run(const Source& source);
  void run_file(std::string_view text, const Frame& frame);
  void run_block(Block block);
  void run_statement(Statement statement);
  /// A copy of the body with the bound names replaced, and with its own names made unique.
  void run_copy(Body body, const Token& from, std::string how, Bindings bindings);

  void define_macro(Block block);
  void call(const Macro& macro, const Statement& statement);
  void repeat(const Block& block);
  void choose(const Block& block);
  void include(const Statement& statement);

  void nest(const Token& at, bool is_block, const std::function<void()>& action);
  void spend(int64_t tokens, const Token& at);
  /// It has no place yet.
  Token made(Token::Kind kind, std::string text);

  std::string_view text_;
  Frame main_;
  std::vector<std::string>* included_;
  std::map<std::string, Bytes> files_;
  std::deque<Frame> frames_;
  std::set<std::string> texts_;

  // Of one pass.
  const Evaluate* evaluate_ = nullptr;
  const TakeStatement* take_ = nullptr;
  std::map<std::string, Macro> macros_;
  std::set<std::string> seen_;  // files
  int64_t copies_ = 0;
  int64_t tokens_ = 0;
  int depth_ = 0;
  bool is_in_block_ = false;
};

}  // namespace tilesim::assembly
