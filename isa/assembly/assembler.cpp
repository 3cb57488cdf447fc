// Three passes over the statements: settings and extensions, declarations and labels, then code.

#include "isa/assembly/assembler.h"

#include <queue>
#include <set>

#include "isa/assembly/declarations.h"
#include "isa/assembly/expander.h"
#include "isa/assembly/instruction_text.h"
#include "isa/config/setting_table.h"
#include "isa/encoding/extensions.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace assembly {
namespace {

constexpr auto kDirectives = std::to_array<std::string_view>(
    {".format", ".machine", ".memory", ".equ", ".input", ".output", ".tensor", ".buffer", ".block",
     ".data", ".values", ".scales", ".hex", ".incbin", ".word", ".source", ".line", ".resume",
     ".operator", ".extension", ".alias", ".within", ".dim", ".group", ".part", ".cores", ".cut",
     ".reg", ".assert",
     // The expander takes these. They are here for the message about an unknown one.
     ".macro", ".endm", ".rept", ".endr", ".if", ".elif", ".else", ".endif", ".include"});

/// The directive's name in lower case, or nothing for a label or an instruction.
std::string_view directive_of(const Statement& statement) {
  if (statement.is_label || !statement.head.text.starts_with('.')) return "";
  return kDirectives.at(choice_of({&statement.head, 1}, kDirectives, "directive"));
}

bool is_contents(const Statement& statement) {
  return std::ranges::count(Declarations::kContents, directive_of(statement)) > 0;
}

Tokens only_operand(const Statement& statement, std::string_view name) {
  return Operands(statement, {&name, 1})[name];
}

/// Numerics are what a compiler applied, so only the text itself can say what they were.
Settings read_settings(std::span<const Statement> statements, const Settings& asked) {
  Settings settings = asked;
  settings.numerics = default_settings().numerics;
  for (const Statement& statement : statements) {
    const std::string_view directive = directive_of(statement);
    if (directive == ".format") {
      (void)Symbols().integer(only_operand(statement, "version"), {1, kFormat}, "the format");
    }
    if (directive != ".machine") continue;
    for (const Operand& operand : statement.operands) {
      if (!operand.key) throw TextError(operand.value[0], ".machine takes KEY=VALUE pairs");
      const Token key = *operand.key;
      at_token(key, [&] { set_setting(settings, key.text, text_of(operand.value)); });
    }
  }
  if (asked.numerics != default_settings().numerics && asked.numerics != settings.numerics) {
    throw InputError(
        "numerics settings apply when compiling a model; in assembly, each "
        "instruction has its own round, acc_bits and overflow");
  }
  return settings;
}

std::vector<Statement> preamble_of(Expander& expander) {
  std::vector<Statement> preamble;
  expander.outside_blocks([&](Statement&& statement) {
    if (is_preamble(statement)) preamble.push_back(std::move(statement));
  });
  return preamble;
}

std::vector<std::string> read_extensions(std::span<const Statement> statements) {
  std::vector<std::string> names;
  for (const Statement& statement : statements) {
    if (directive_of(statement) != ".extension") continue;
    const Tokens name = only_operand(statement, "name");
    at_token(name[0], [&] { require_extension(names.emplace_back(text_of(name))); });
  }
  return names;
}

/// Otherwise a build without one could not refuse the text by name.
void check_named(const Program& program, std::span<const std::string> named) {
  for (const std::string& name : extensions_used(program)) {
    if (std::ranges::count(named, name) > 0) continue;
    throw InputError("it uses the extension '{0}', so it needs the line `.extension {0}`", name);
  }
}

/// The operands, of any instruction, that are addresses.
std::vector<std::string_view> address_names() {
  std::set<std::string_view> names;
  for (const InstructionDef& def : instruction_table()) {
    for (const Field* field : def.fields) {
      if (field->syntax == Syntax::pointer) names.insert(field->name);
    }
  }
  return {names.begin(), names.end()};
}

class Assembler {
 public:
  Assembler(std::string_view text, const AssemblerOptions& options)
      : expander_(text, options.path, options.included),
        preamble_(preamble_of(expander_)),
        options_(options),
        builder_(read_settings(preamble_, options.settings)),
        symbols_(builder_.settings().scratchpad.alignment),
        declarations_(builder_, symbols_, options) {
    builder_.set_source(options.path.substr(options.path.find_last_of('/') + 1));
  }

  Program run() && {
    const std::vector<std::string> named = read_extensions(preamble_);
    const auto value_of = [&](Tokens tokens) { return value_now(tokens); };
    expander_.expand(value_of, [&](Statement&& statement) { collect(std::move(statement)); });
    end_data();
    for (const auto& [name, value] : options_.defines)
      require_equate(name, declarations_.equates());
    if (words_ > 0) builder_.resume_operator(0);
    expander_.expand(value_of, [&](const Statement& statement) {
      if (!statement.is_label) at_token(statement.head, [&] { emit(statement); });
    });
    Program program = std::move(builder_).finish();
    check_named(program, named);
    program.equates = declarations_.equates();
    return program;
  }

 private:
  /// A `.data` is declared once its contents have ended.
  void collect(Statement statement) {
    if (data_.empty() || !is_contents(statement)) end_data();
    if (!data_.empty() || directive_of(statement) == ".data") {
      data_.push_back(std::move(statement));
    } else {
      at_token(statement.head, [&] { declare(statement); });
    }
  }

  void end_data() {
    if (data_.empty()) return;
    at_token(data_[0].head, [&] { declarations_.data(data_[0], std::span(data_).subspan(1)); });
    data_.clear();
  }

  /// A condition may come within a `.data`'s contents, or ask about them.
  int64_t value_now(Tokens tokens) {
    const auto is_declared_next = [&](const Token& token) {
      return !data_.empty() && !data_[0].operands.empty() &&
             token.text == data_[0].operands[0].value[0].text;
    };
    if (std::ranges::any_of(tokens, is_declared_next)) end_data();
    return symbols_.integer(tokens);
  }

  void declare(const Statement& statement) {
    const std::string_view directive = directive_of(statement);
    if (is_contents(statement)) throw InputError("{} must follow a .data line", directive);
    if (statement.is_label) {
      symbols_.define(statement.head, words_);
    } else if (directive.empty() || directive == ".word") {
      if (operators_.empty() && words_ == 0) builder_.add_main_operator();
      words_ += directive.empty() ? encoding_of(definition_named(statement.head).opcode).words
                                  : std::ssize(statement.operands);
    }
    if (directive == ".operator") operators_.push(declarations_.add_operator(statement));
    if (directive == ".equ") declarations_.constant(statement);
    if (directive == ".reg") declarations_.registers(statement);
    if (directive == ".assert") require(statement);
    if (directive == ".cores") declarations_.cores(statement);
    if (directive == ".memory") declarations_.memory(statement);
    if (directive == ".input") declarations_.tensor(statement, TensorRole::input);
    if (directive == ".output") declarations_.tensor(statement, TensorRole::output);
    if (directive == ".tensor") declarations_.tensor(statement, TensorRole::internal);
    if (directive == ".buffer") declarations_.buffer(statement);
    if (directive == ".dim") declarations_.open_size(statement);
    if (directive == ".cut") declarations_.cut(statement);
    if (directive == ".alias") declarations_.alias(statement);
    if (directive == ".group") declarations_.group(statement);
    if (directive == ".block") declarations_.block(statement);
  }

  void require(const Statement& statement) const {
    const Operands operands(statement, std::to_array<std::string_view>({"condition", "message"}));
    const Tokens condition = operands["condition"];
    if (symbols_.integer(condition) != 0) return;
    const std::optional<Tokens> message = operands.find("message");
    throw TextError(condition[0], "{}",
                    message ? printable(text_of(*message))
                            : join(condition, " ", &Token::text) + " does not hold");
  }

  void emit(const Statement& statement) {
    const std::string_view directive = directive_of(statement);
    if (!has_given_line_)
      builder_.set_line(main_line(statement.head), expansion_of(statement.head));
    if (directive.empty()) {
      builder_.emit(parse_instruction(statement, symbols_, builder_));
    } else if (directive == ".word") {
      for (const Operand& operand : statement.operands) {
        if (operand.key) throw TextError(*operand.key, ".word takes values without names");
        builder_.emit_word(symbols_.integer(operand.value, {0, UINT32_MAX}, "this word"));
      }
    } else if (directive == ".within") {
      for (const Operand& operand : statement.operands) {
        if (!operand.key) throw TextError(operand.value[0], ".within takes OPERAND=NAME pairs");
        const auto names = address_names();
        const size_t index = choice_of({&*operand.key, 1}, names, "operand");
        builder_.name_operand(std::string(names[index]), text_of(operand.value));
      }
    } else if (directive == ".part") {
      declarations_.part(statement);
    } else if (directive == ".operator") {
      builder_.resume_operator(operators_.front());
      operators_.pop();
    } else if (directive == ".resume") {
      const Tokens index = only_operand(statement, "operator");
      builder_.resume_operator(symbols_.integer(index, {0, INT32_MAX}, "the operator"));
    } else if (directive == ".source" && !options_.own_lines) {
      builder_.set_source(text_of(only_operand(statement, "file")));
    } else if (directive == ".line" && !options_.own_lines) {
      take_line(statement);
    }
  }

  void take_line(const Statement& statement) {
    const Operands operands(statement, std::to_array<std::string_view>({"line", "expansion"}));
    const std::optional<Tokens> expansion = operands.find("expansion");
    builder_.set_line(symbols_.integer(operands["line"], {0, UINT32_MAX}, "the line"),
                      expansion ? text_of(*expansion) : "");
    has_given_line_ = true;
  }

  Expander expander_;
  std::vector<Statement> preamble_;
  const AssemblerOptions& options_;
  ProgramBuilder builder_;
  Symbols symbols_;
  Declarations declarations_;
  int64_t words_ = 0;
  std::queue<size_t> operators_;  // declared, and not yet reached by the code
  std::vector<Statement> data_;   // a `.data` and its contents so far
  bool has_given_line_ = false;
};

}  // namespace
}  // namespace assembly

Program assemble(std::string_view text, const AssemblerOptions& options) {
  try {
    Program program = assembly::Assembler(text, options).run();
    if (options.own_lines) program.text = std::make_shared<const std::string>(text);
    return program;
  } catch (const assembly::TextError&) {
    throw;
  } catch (const InputError& error) {
    throw InputError("{}: {}", options.path, error.what());
  }
}

void require_equate(std::string_view name, std::span<const std::string> equates) {
  const std::vector<std::string_view> known(equates.begin(), equates.end());
  if (std::ranges::count(known, name) > 0) return;
  throw InputError("it has no constant '{}'{}; accepted: {}", printable(name),
                   suggestion(name, known), known.empty() ? "the name of an .equ" : join(known));
}

}  // namespace tilesim
