#pragma once

#include "models/interfaces/clock.h"
#include "models/interfaces/events.h"

namespace tilesim {

/// Hears the ends that `transfer` could not give, in the order of the transfers.
class TransferListener {
 public:
  virtual ~TransferListener() = default;
  /// Comes no later than the cycle `end`, on another thread, and must not wait.
  virtual void on_transfer_end(Cycles end) = 0;
  /// The same for a bus error that comes after `transfer` has returned.
  virtual void on_transfer_fault(const Fault& /*fault*/) {}
};

inline constexpr std::array<int64_t, 1> kNoOffset = {0};

struct Transfer {
  /// In external memory. It is moved once for each offset, and no burst spans two of those.
  Tile tile;
  std::span<const int64_t> offsets = kNoOffset;
  /// In dense order. They must stay where they are until the end is known.
  ByteSpan elements;
  bool is_write = false;
  /// Without values only the time matters, and the elements need not be moved.
  bool values = true;
  /// It lies in the future.
  Cycles first_request;
  /// The earliest end, whatever the memory does.
  Cycles not_before;
};

/// One unit's way to external memory. Its transfers end in order.
class MemoryInterface : public virtual sc_core::sc_interface {
 public:
  /// Returns in the cycle of the last request, with the cycle of the end. If a memory that reorders
  /// has not decided that yet, the listener hears it later. A bus error throws a Fault.
  virtual std::optional<Cycles> transfer(const Transfer& transfer, TransferListener& listener) = 0;
  /// Follows a write with values, once its end is known. If the bursts carried no bytes, it keeps
  /// the elements until that cycle, and leaves a spare buffer in their place.
  virtual void commit(const Tile& tile, Cycles end, Bytes& elements) = 0;
};

}  // namespace tilesim
