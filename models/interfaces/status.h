#pragma once

#include <exception>

#include "isa/base/error.h"
#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// Unwinds the thread of a unit that was still at work when the run ended.
struct RunEnded : std::exception {};

/// A fault as a run reports it.
inline std::exception_ptr fault_in(Cycles cycle, Fault::Kind kind, std::string_view text,
                                   std::optional<int64_t> word = {}) {
  constexpr std::array<std::string_view, 7> kNames = {
      "illegal instruction", "bad address", "bad operand", "overflow", "deadlock",
      "limit reached",       "bus error"};
  const Fault fault(kind, "{} in cycle {}: {}", kNames.at(static_cast<size_t>(kind)), cycle.count,
                    text);
  if (!word) return std::make_exception_ptr(fault);
  const std::string_view message = fault.what();
  return std::make_exception_ptr(
      fault.with({{*word, std::string(message.substr(0, message.find('\n')))}}));
}

/// What a blocked unit waits for, in case that turns out to be a deadlock.
struct WaitReason {
  /// Null if the unit is merely idle.
  const DynamicInstruction* inst = nullptr;
  /// Follows "waits for". A "{}" in it stands for the name of `other`.
  std::string_view what;
  UnitId other;
};

/// The time and the fate of a run. A unit waits only through this, so that limits and deadlocks are
/// seen. The two functions that wait throw `RunEnded` once the run has ended.
class StatusInterface : public virtual sc_core::sc_interface {
 public:
  [[nodiscard]] virtual Cycles now() const = 0;
  /// The last cycle within the run's limit.
  [[nodiscard]] virtual Cycles deadline() const = 0;
  /// `default_event` fires when this becomes true.
  [[nodiscard]] virtual bool ended() const = 0;

  /// Faults at the deadline if the cycle lies past it.
  virtual void sleep_until(Cycles moment) = 0;
  /// Suspends the unit's thread, which is the calling one, until `wake`.
  virtual void block(UnitId unit, const WaitReason& reason) = 0;
  virtual void wake(UnitId unit) = 0;
  /// Between these two, something is under way that may wake a unit, so there is no deadlock.
  virtual void begin_activity() = 0;
  virtual void end_activity() = 0;

  /// A core has come to the end of its program. The run ends with the last one.
  virtual void halt() = 0;
  /// Ends the run. A Fault is reported against the instruction.
  virtual void fail(const DynamicInstruction& inst, std::exception_ptr error) = 0;
};

}  // namespace tilesim
