// Four passes over the statements: settings, extensions, then declarations and labels, then code.

#include "isa/assembly/assembler.h"

#include <queue>
#include <set>

#include "isa/assembly/declarations.h"
#include "isa/assembly/instruction_text.h"
#include "isa/config/setting_table.h"
#include "isa/encoding/extensions.h"
#include "isa/program/checks.h"

namespace tilesim {
namespace assembly {
namespace {

constexpr std::array<std::string_view, 27> kDirectives = {
    ".format", ".machine", ".memory", ".equ",    ".input",    ".output",    ".tensor",
    ".buffer", ".block",   ".data",   ".values", ".scales",   ".hex",       ".incbin",
    ".word",   ".source",  ".line",   ".resume", ".operator", ".extension", ".alias",
    ".within", ".dim",     ".group",  ".part",   ".cores",    ".cut"};

/// The directive's name in lower case, or nothing for a label or an instruction.
std::string_view directive_of(const Statement& statement) {
  if (statement.is_label || !statement.head.text.starts_with('.')) return "";
  return kDirectives.at(choice_of({&statement.head, 1}, kDirectives, "directive"));
}

bool is_contents(const Statement& statement) {
  return std::ranges::count(Declarations::kContents, directive_of(statement)) > 0;
}

/// The statements without the operands of instructions, which would be most of the memory.
std::vector<Statement> outline_of(std::string_view text) {
  std::vector<Statement> outline;
  parse_statements(text, [&](Statement&& statement) {
    if (directive_of(statement).empty()) statement = {statement.head, statement.is_label};
    outline.push_back(std::move(statement));
  });
  return outline;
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
      : text_(text),
        outline_(outline_of(text)),
        own_lines_(options.own_lines),
        builder_(read_settings(outline_, options.settings)),
        symbols_(builder_.settings().scratchpad.alignment),
        declarations_(builder_, symbols_, options) {
    builder_.set_source(options.path.substr(options.path.find_last_of('/') + 1));
  }

  Program run() && {
    const std::vector<std::string> named = read_extensions(outline_);
    for (std::span rest = outline_; !rest.empty();) {
      const size_t taken = at_token(rest[0].head, [&] { return declare(rest); });
      rest = rest.subspan(taken);
    }
    if (words_ > 0) builder_.resume_operator(0);
    parse_statements(text_, [&](const Statement& statement) {
      if (!statement.is_label) at_token(statement.head, [&] { emit(statement); });
    });
    Program program = std::move(builder_).finish();
    check_named(program, named);
    return program;
  }

 private:
  /// Handles the first of the statements, and returns how many belong to it.
  size_t declare(std::span<const Statement> rest) {
    const Statement& statement = rest[0];
    const std::string_view directive = directive_of(statement);
    if (directive == ".data") {
      const std::span contents(rest.begin() + 1,
                               std::find_if_not(rest.begin() + 1, rest.end(), is_contents));
      declarations_.data(statement, contents);
      return 1 + contents.size();
    }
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
    return 1;
  }

  void emit(const Statement& statement) {
    const std::string_view directive = directive_of(statement);
    builder_.set_line(given_line_.value_or(statement.head.line));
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
    } else if (directive == ".source" && !own_lines_) {
      builder_.set_source(text_of(only_operand(statement, "file")));
    } else if (directive == ".line" && !own_lines_) {
      given_line_ = symbols_.integer(only_operand(statement, "line"), {0, UINT32_MAX}, "the line");
    }
  }

  std::string_view text_;
  std::vector<Statement> outline_;
  bool own_lines_;
  ProgramBuilder builder_;
  Symbols symbols_;
  Declarations declarations_;
  int64_t words_ = 0;
  std::queue<size_t> operators_;  // declared, and not yet reached by the code
  std::optional<int64_t> given_line_;
};

}  // namespace
}  // namespace assembly

Program assemble(std::string_view text, const AssemblerOptions& options) {
  try {
    return assembly::Assembler(text, options).run();
  } catch (const assembly::TextError& error) {
    throw InputError("{}:{}", options.path, error.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", options.path, error.what());
  }
}

}  // namespace tilesim
