#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tilesim {

/// Something that the user gave us cannot be used. The message says where, what was found and
/// what is accepted.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// One line about an instruction of a program.
struct Remark {
  int64_t word = 0;
  std::string text;
  /// In place of the instruction's, if it is about a declaration.
  int64_t line = 0;
};

/// The simulated program did something that the machine does not allow.
class Fault : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    illegal_instruction,
    bad_address,
    bad_operand,
    overflow,
    deadlock,
    limit,
    bus_error,
    finding
  };

  template <class... Args>
  Fault(Kind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  /// The instructions that the message blames, the likeliest cause first.
  [[nodiscard]] const std::vector<Remark>& remarks() const { return remarks_; }
  [[nodiscard]] Fault with(const std::vector<Remark>& remarks) const {
    Fault fault = *this;
    fault.remarks_.insert(fault.remarks_.end(), remarks.begin(), remarks.end());
    return fault;
  }

 private:
  Kind kind_;
  std::vector<Remark> remarks_;
};

/// Runs `action`, putting `place` in front of the message of any InputError that it throws.
template <class Action>
decltype(auto) with_context(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

}  // namespace tilesim
