// Instructions of your own. See docs/design/extending.md; examples/extension has a file to copy.

#pragma once

#include <tilesim/error.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tilesim::api {

/// Elements at regular steps in the scratchpad, along 1 to 6 axes. Strides are in bytes.
struct Tile {
  int64_t address = 0;
  /// As in assembly: "int8", "float32" and so on.
  std::string type;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

/// All the bytes that an instruction touches.
struct Footprint {
  Tile write;
  std::vector<Tile> reads;
};

/// The unit spends `startup` cycles filling its pipeline, and then `work`, at least 1, on elements.
struct Cost {
  int64_t startup = 0;
  int64_t work = 1;
  /// Multiply-accumulates, for reports.
  int64_t macs = 0;
};

/// One instruction of a program. Its functions throw for a name that it does not have.
class Operands {
 public:
  /// That of "dst", "src" or "src2", with the instruction's three axes.
  [[nodiscard]] virtual Tile tile(const std::string& name) const = 0;
  /// One of the instruction's own operands.
  [[nodiscard]] virtual int64_t value(const std::string& name) const = 0;

 protected:
  ~Operands() = default;
};

class Timing : public Operands {
 public:
  /// A setting of the machine that is a whole number, such as "vector.lanes". True is 1.
  [[nodiscard]] virtual int64_t setting(const std::string& key) const = 0;

 protected:
  ~Timing() = default;
};

/// Elements come and go in row-major order. Bools are integers.
class Execution : public Operands {
 public:
  [[nodiscard]] virtual int32_t parameter(const std::string& name) const = 0;
  /// The elements of one of the footprint's reads.
  [[nodiscard]] virtual std::vector<int64_t> integers(size_t read) const = 0;
  [[nodiscard]] virtual std::vector<float> floats(size_t read) const = 0;
  /// All the elements of the footprint's write. An integer must fit its type.
  virtual void write(const std::vector<int64_t>& elements) = 0;
  virtual void write(const std::vector<float>& elements) = 0;

 protected:
  ~Execution() = default;
};

/// Stored programs depend on the opcode, the sources, the operands' order and ranges, and the
/// parameters' order. The functions give the same answer whenever they are asked the same.
struct Instruction {
  enum class Unit : uint8_t { vector, matrix };
  /// A number in the instruction's words.
  struct Operand {
    std::string name;
    std::string meaning;
    int32_t min = INT32_MIN;
    int32_t max = INT32_MAX;
  };
  /// A number in its parameter block, whose layout is named after the mnemonic.
  struct Parameter {
    std::string name;
    std::string meaning;
    int32_t default_value = 0;
    int32_t min = INT32_MIN;
    int32_t max = INT32_MAX;
  };

  // NOLINTBEGIN(readability-redundant-member-init): so these can be left out without a warning
  /// From 0xc0 to 0xff.
  int opcode = 0;
  std::string mnemonic = {};
  std::string summary = {};
  Unit unit = Unit::vector;
  /// Beside `dst`, it has no source, `src`, or `src` and `src2`.
  int sources = 1;
  /// Up to 4.
  std::vector<Operand> operands = {};
  /// Up to 16.
  std::vector<Parameter> parameters = {};

  /// Optional. It throws an Error for operands that the hardware does not take.
  std::function<void(const Operands&)> check = {};
  /// Optional. Without it, the instruction writes the tile `dst` and reads its sources' tiles.
  std::function<Footprint(const Operands&)> footprint = {};
  std::function<Cost(const Timing&)> cost = {};
  /// An Error that it throws is a fault of the program.
  std::function<void(Execution&)> execute = {};
  // NOLINTEND(readability-redundant-member-init)
};

/// An object of this class at namespace scope adds instructions. Programs ask for them by `name`.
class Extension {
 public:
  Extension(const std::string& name, const std::vector<Instruction>& instructions);
};

}  // namespace tilesim::api
