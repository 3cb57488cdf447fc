#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>

namespace tilesim {

/// A length of time, or a moment counted from the start of a run.
struct Cycles {
  int64_t count = 0;

  constexpr Cycles() = default;
  constexpr explicit Cycles(int64_t cycles) : count(cycles) {}

  constexpr Cycles& operator+=(Cycles other) { return *this = *this + other; }
  friend constexpr Cycles operator+(Cycles a, Cycles b) { return Cycles(a.count + b.count); }
  friend constexpr Cycles operator-(Cycles a, Cycles b) { return Cycles(a.count - b.count); }
  friend constexpr Cycles operator*(Cycles a, int64_t times) { return Cycles(a.count * times); }
  friend constexpr auto operator<=>(Cycles, Cycles) = default;
};

/// Later than any run ends, with room left to add to it.
inline constexpr Cycles kNever{INT64_MAX / 4};

/// A byte's position in a memory. It is signed and wide so that a stray one can be reported.
struct Address {
  int64_t value = 0;

  constexpr Address() = default;
  constexpr explicit Address(int64_t byte) : value(byte) {}

  constexpr Address& operator+=(int64_t bytes) { return *this = *this + bytes; }
  friend constexpr Address operator+(Address a, int64_t bytes) { return Address(a.value + bytes); }
  friend constexpr int64_t operator-(Address a, Address b) { return a.value - b.value; }
  friend constexpr auto operator<=>(Address, Address) = default;
};

/// The addresses from `begin` up to, but not including, `end`.
struct AddressRange {
  Address begin;
  Address end;

  [[nodiscard]] constexpr int64_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool within(int64_t memory_size) const {
    return begin.value >= 0 && end.value <= memory_size;
  }
  [[nodiscard]] constexpr bool overlaps(AddressRange other) const {
    return begin < other.end && other.begin < end;
  }
  /// The least range that covers both.
  [[nodiscard]] constexpr AddressRange joined_with(const std::optional<AddressRange>& other) const {
    return other ? AddressRange{std::min(begin, other->begin), std::max(end, other->end)} : *this;
  }
};

/// Both need a positive `divisor`; `value` may be negative.
constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return value > 0 ? (value + divisor - 1) / divisor : value / divisor;
}
constexpr int64_t round_up(int64_t value, int64_t divisor) {
  return ceil_div(value, divisor) * divisor;
}

/// So many things a cycle. It is held in thousandths, so that times come out exactly.
struct Rate {
  static constexpr int64_t kOne = 1000;
  int64_t thousandths = kOne;

  [[nodiscard]] constexpr double per_cycle() const {
    return static_cast<double>(thousandths) / kOne;
  }
  [[nodiscard]] constexpr Cycles time_for(int64_t things) const {
    return Cycles(ceil_div(things * kOne, thousandths));
  }
};

}  // namespace tilesim
