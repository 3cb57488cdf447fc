// Makes a program, instruction by instruction. See docs/kernels/generating.md.

#pragma once

#include <tilesim/error.h>
#include <tilesim/machine.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace tilesim::api {

/// The value of an operand: a number, a list of numbers, or text as in assembly, such as "int8",
/// "p1" or "tile + r2".
class Value {
 public:
  Value(const char* text) : text_(text) {}
  Value(std::string text) : text_(std::move(text)) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Value(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      text_ = number ? "true" : "false";
    } else if constexpr (std::is_integral_v<Number>) {
      text_ = std::to_string(number);
    } else {
      text_ = real(number);
    }
  }

  Value(std::initializer_list<Value> list) : Value(std::vector<Value>(list)) {}
  template <class Item>
  Value(const std::vector<Item>& list) : text_("[") {
    for (const Item& item : list) text_ += (text_.size() > 1 ? "," : "") + Value(item).text_;
    text_ += ']';
  }

 private:
  friend class ProgramBuilder;
  static std::string real(double number);

  std::string text_;
};

/// Operands by name, as in {{"dst", "tile"}, {"shape", {16, 15}}}.
using Arguments = std::vector<std::pair<std::string, Value>>;

/// Each call means what the line of assembly text with that name and those operands means, and
/// throws an Error at once if that is wrong. A declaration returns its address, and its name can
/// then be used in operands.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Machine& machine = {});
  ProgramBuilder(ProgramBuilder&&) noexcept;
  ProgramBuilder& operator=(ProgramBuilder&&) noexcept;
  ~ProgramBuilder();

  /// So many cores run the code.
  void set_cores(int64_t count);

  using Shape = std::vector<int64_t>;
  int64_t input(const std::string& name, const std::string& type, const Shape& shape,
                const Arguments& more = {});
  int64_t output(const std::string& name, const std::string& type, const Shape& shape,
                 const Arguments& more = {});
  int64_t tensor(const std::string& name, const std::string& type, const Shape& shape,
                 const Arguments& more = {});
  int64_t buffer(const std::string& name, int64_t bytes, const Arguments& more = {});
  int64_t block(const std::string& name, const std::string& layout, const Arguments& fields = {});
  int64_t data(const std::string& name, const void* bytes, size_t size, const Arguments& more = {});
  /// Two declarations share bytes on purpose.
  void alias(const std::string& name, const std::string& of);

  /// The code that follows belongs to this row of the report, which is new or an earlier one.
  void set_operator(const std::string& name, const std::string& op = "KERNEL");
  /// The code that follows came from this line. A program has one source file.
  void set_source(const std::string& file, int64_t line);

  /// Names the next instruction, for the `target` of branches before or after it.
  void label(const std::string& name);
  void emit(const std::string& mnemonic, const Arguments& operands = {});

  /// The bytes of the program file.
  [[nodiscard]] std::vector<uint8_t> finish() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tilesim::api
