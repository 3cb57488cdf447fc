// Each call becomes a statement for the assembler's parts, so that defaults and checks are theirs.

#include <tilesim/program_builder.h>

#include <deque>

#include "isa/assembly/declarations.h"
#include "isa/assembly/instruction_text.h"
#include "isa/program/program_file.h"
#include "sim/frontends/cpp/boundary.h"

namespace tilesim::api {
namespace {

using assembly::Statement;

/// Says which call an error belongs to, in place of a line and a column.
template <class Action>
decltype(auto) in_call(std::string_view call, Action action) {
  try {
    return action();
  } catch (const assembly::TextError& error) {
    throw Error(fmt::format("{}: {}", printable(call), error.reason));
  } catch (const InputError& error) {
    throw Error(fmt::format("{}: {}", printable(call), error.what()));
  }
}

Arguments joined(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

std::string Value::real(double number) { return fmt::format("{}", number); }

class ProgramBuilder::State {
 public:
  explicit State(const Settings& settings) : builder(settings) {}

  tilesim::ProgramBuilder builder;
  assembly::Symbols symbols{builder.settings().scratchpad.alignment};
  AssemblerOptions options;
  assembly::Declarations declarations{builder, symbols, options};
  std::map<std::string, std::pair<size_t, std::string>> operators;
  std::optional<std::string> source;

  struct Label {
    tilesim::ProgramBuilder::Label id;
    bool placed = false;
  };
  std::map<std::string, Label> labels;

  Label& label(const std::string& name) {
    if (!labels.contains(name)) labels[name] = {builder.new_label()};
    return labels[name];
  }

  /// The statement points into `line`.
  static Statement parse(std::string& line, const std::string& head, const Arguments& arguments) {
    const auto text = [](const auto& one) { return one.first + '=' + one.second.text_; };
    line = head + ' ' + join(arguments, ", ", text);
    std::vector<Statement> parsed;
    assembly::parse_statements(line, [&](Statement&& one) { parsed.push_back(std::move(one)); });
    if (parsed.size() != 1 || parsed[0].head.text != head ||
        parsed[0].operands.size() != arguments.size()) {
      throw InputError("found '{}'; accepted: one value for each operand", printable(line));
    }
    return std::move(parsed[0]);
  }

  template <class Action>
  int64_t declare(const std::string& directive, const std::string& name, const Arguments& arguments,
                  Action action) {
    return in_call(fmt::format("{} '{}'", directive, name), [&] {
      if (!assembly::is_name(name)) {
        throw InputError("accepted for a name: letters, digits, _ and ., and no digit first");
      }
      const Statement statement =
          parse(declared_.emplace_back(), directive, joined({{"name", name}}, arguments));
      const assembly::Token& token = statement.operands[0].value[0];
      symbols.check_new(token);
      action(statement);
      return symbols.value_of(token);
    });
  }

  int64_t tensor(TensorRole role, const std::string& name, const std::string& type,
                 const Shape& shape, const Arguments& more) {
    return declare(std::string(kTensorRoleNames.at(static_cast<size_t>(role))), name,
                   joined({{"type", type}, {"shape", shape}}, more),
                   [&](const Statement& statement) { declarations.tensor(statement, role); });
  }

 private:
  std::deque<std::string> declared_;  // the symbols point into these
};

ProgramBuilder::ProgramBuilder(const Machine& machine)
    : state_(std::make_unique<State>(settings_of(machine))) {}
ProgramBuilder::ProgramBuilder(ProgramBuilder&&) noexcept = default;
ProgramBuilder& ProgramBuilder::operator=(ProgramBuilder&&) noexcept = default;
ProgramBuilder::~ProgramBuilder() = default;

void ProgramBuilder::set_cores(int64_t count) {
  in_call("set_cores", [&] {
    std::string line;
    state_->declarations.cores(State::parse(line, "cores", {{"count", count}}));
  });
}

int64_t ProgramBuilder::input(const std::string& name, const std::string& type, const Shape& shape,
                              const Arguments& more) {
  return state_->tensor(TensorRole::input, name, type, shape, more);
}

int64_t ProgramBuilder::output(const std::string& name, const std::string& type, const Shape& shape,
                               const Arguments& more) {
  return state_->tensor(TensorRole::output, name, type, shape, more);
}

int64_t ProgramBuilder::tensor(const std::string& name, const std::string& type, const Shape& shape,
                               const Arguments& more) {
  return state_->tensor(TensorRole::internal, name, type, shape, more);
}

int64_t ProgramBuilder::buffer(const std::string& name, int64_t bytes, const Arguments& more) {
  return state_->declare("buffer", name, joined({{"bytes", bytes}}, more),
                         [&](const Statement& line) { state_->declarations.buffer(line); });
}

int64_t ProgramBuilder::block(const std::string& name, const std::string& layout,
                              const Arguments& fields) {
  return state_->declare("block", name, joined({{"layout", layout}}, fields),
                         [&](const Statement& line) { state_->declarations.block(line); });
}

int64_t ProgramBuilder::data(const std::string& name, const void* bytes, size_t size,
                             const Arguments& more) {
  return state_->declare("data", name, more, [&](const Statement& line) {
    state_->declarations.data(line, copy_of({static_cast<const uint8_t*>(bytes), size}));
  });
}

void ProgramBuilder::alias(const std::string& name, const std::string& of) {
  for (const std::string& one : {name, of}) {
    in_call("alias", [&] { (void)state_->symbols.value_of({assembly::Token::Kind::name, one}); });
  }
  state_->builder.add_alias(name, of);
}

void ProgramBuilder::set_operator(const std::string& name, const std::string& op) {
  const auto [entry, is_new] = state_->operators.try_emplace(name, 0, op);
  auto& [index, first_op] = entry->second;
  if (op != first_op) {
    throw Error(fmt::format("operator '{}': op is '{}'; accepted: '{}', as before", printable(name),
                            printable(op), printable(first_op)));
  }
  if (is_new) index = state_->builder.add_operator(name, op);
  state_->builder.resume_operator(index);
}

void ProgramBuilder::set_source(const std::string& file, int64_t line) {
  if (!std::in_range<uint32_t>(line)) {
    throw Error(fmt::format("the line is {}; accepted: 0 to {}", line, UINT32_MAX));
  }
  if (state_->source.value_or(file) != file) {
    throw Error(fmt::format("the source is '{}'; accepted: '{}', as before", printable(file),
                            printable(*state_->source)));
  }
  state_->source = file;
  state_->builder.set_source(file);
  state_->builder.set_line(line);
}

void ProgramBuilder::label(const std::string& name) {
  auto& [id, placed] = state_->label(name);
  if (std::exchange(placed, true)) {
    throw Error(fmt::format("the label '{}' is already placed", printable(name)));
  }
  state_->builder.bind(id);
}

void ProgramBuilder::emit(const std::string& mnemonic, const Arguments& operands) {
  in_call(mnemonic, [&] {
    Arguments given = operands;
    std::optional<std::string> target;  // its position is filled in at the end
    for (auto& [name, value] : given) {
      if (lower_case(name) == field::target.name) target = std::exchange(value.text_, "0");
    }
    std::string line;
    tilesim::ProgramBuilder& builder = state_->builder;
    const tilesim::Instruction instruction =
        parse_instruction(State::parse(line, mnemonic, given), state_->symbols, builder);
    if (!target) return builder.emit(instruction);
    builder.emit(instruction, state_->label(*target).id);
  });
}

std::vector<uint8_t> ProgramBuilder::finish() const {
  for (const auto& [name, label] : state_->labels) {
    if (!label.placed) throw Error(fmt::format("the label '{}' is never placed", printable(name)));
  }
  return with_public_errors(
      [&] { return save_program(tilesim::ProgramBuilder(state_->builder).finish()); });
}

}  // namespace tilesim::api
