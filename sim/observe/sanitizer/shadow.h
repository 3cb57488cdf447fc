#pragma once

#include <utility>

#include "isa/semantics/transfer.h"
#include "sim/observe/sanitizer/findings.h"

namespace tilesim {

/// Where padding was first read.
struct Leak {
  Actor reader;
  Site site;
};

/// What is known about a byte.
struct ByteState {
  enum class Content : uint8_t {
    unwritten,
    /// Unwritten, between the elements of a declared tensor.
    gap,
    value,
    from_padding,
    /// Computed from unwritten bytes, which have had their finding.
    from_unwritten
  };

  Content content = Content::unwritten;
  Actor writer;
  Cycles issued;  // the writer
  /// The writer's operator, if it wrote to a declaration of its own.
  std::optional<size_t> owner;
  /// The declaration that it was written as part of, which only `Overlaps` follows.
  const Region* holder = nullptr;
  Leak leak;
  /// Each queue's latest since the write.
  std::vector<Actor> readers;
};

/// A `ByteState` for each byte of a memory. Bytes with the same history share one, so a byte takes
/// only an index, and the work on a tile is mostly comparing and filling indices.
class Shadow {
 public:
  explicit Shadow(int64_t bytes) : size_(bytes), pages_(ceil_div(bytes, kPageBytes)) {
    slots_.push_back({.bytes = INT64_MAX});  // what every byte starts with
  }

  [[nodiscard]] int64_t size() const { return size_; }
  const ByteState& at(Address address) { return slots_[indices_from(address)[0]].state; }

  /// Calls `visit(state, range)` for stretches of equal bytes, in the order of the elements.
  template <class Visit>
  void visit(const TableEntries& bytes, Visit visit) {
    for_each_stretch(bytes, [&](std::span<Index> stretch, Address address) {
      visit(std::as_const(slots_[stretch[0]].state),
            AddressRange{address, address + std::ssize(stretch)});
    });
  }

  /// `where` has 1 for the bytes that change, in dense order; empty stands for all.
  void assign(const Tile& tile, const ByteState& state, ByteView where = {});
  void note_read(const TableEntries& bytes, const Actor& reader);

 private:
  using Index = uint32_t;
  static constexpr int64_t kPageBytes = 1 << 12;

  struct Slot {
    ByteState state;
    int64_t bytes = 0;
    /// What these bytes become in the read of that number.
    int64_t read = -1;
    Index successor = 0;
  };

  /// From the address to the end of its page, which is made when it is first touched.
  std::span<Index> indices_from(Address address) {
    std::vector<Index>& page = pages_[address.value / kPageBytes];
    if (page.empty()) page.resize(kPageBytes);
    return std::span(page).subspan(address.value % kPageBytes);
  }

  static size_t count_equal(std::span<const Index> indices);

  template <class Visit>
  void for_each_stretch(const TableEntries& bytes, Visit visit) {
    if (bytes.entry.elements() == 0) return;
    Runs runs(bytes.entry);
    for (const int64_t offset : bytes.offsets) {
      for (bool more = true; more; more = runs.next()) {
        const Address end = runs.address() + offset + runs.length();
        for (Address address = runs.address() + offset; address < end;) {
          std::span<Index> stretch = indices_from(address);
          stretch = stretch.first(std::min<size_t>(stretch.size(), end - address));
          if (stretch.size() > 1) stretch = stretch.first(count_equal(stretch));
          visit(stretch, address);
          address += std::ssize(stretch);
        }
      }
    }
  }

  Index add_slot(const ByteState& state);
  /// The stretch is of equal indices.
  void move(std::span<Index> stretch, Index to);

  int64_t size_;
  std::vector<std::vector<Index>> pages_;
  std::vector<Slot> slots_;
  std::vector<Index> free_;
  int64_t reads_ = 0;
};

/// Of external memory, and of each core's scratchpad.
class Shadows {
 public:
  Shadows(int64_t memory_bytes, int64_t scratchpad_bytes, size_t cores)
      : memory_(memory_bytes), scratchpads_(cores, Shadow(scratchpad_bytes)) {}

  Shadow& memory() { return memory_; }
  Shadow& of(Space space, const Actor& actor) {
    return space == Space::memory ? memory_ : scratchpads_[actor.unit.core];
  }

 private:
  Shadow memory_;
  std::vector<Shadow> scratchpads_;
};

}  // namespace tilesim
