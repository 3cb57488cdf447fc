#pragma once

#include "isa/semantics/transfer.h"
#include "models/units/tile_unit.h"

namespace tilesim {

/// Moves tiles between external memory and the scratchpad, where it passes a row a cycle unless the
/// banks hold it up. It takes its next instruction as soon as it has sent the last request of a
/// transfer, so one transfer's latency hides behind another's. Transfers still end in order. Only
/// an indexed load lets those before it end first, since they may bring its indices.
///
/// It has a descriptor and a buffer for every transfer in flight, however many there are. A store
/// reads its whole tile when it starts, and a load writes its whole tile when it ends.
class DmaEngine : public TileUnit {
 public:
  sc_core::sc_port<MemoryInterface> memory{"memory"};

  DmaEngine(const sc_core::sc_module_name& name, UnitId id, const Settings& settings)
      : TileUnit(name, id, settings) {}

  sc_core::sc_port<MemoryInterface>* memory_port() override { return &memory; }

 private:
  struct Descriptor {
    Tile destination;
    Bytes buffer;
    /// Of an indexed store, whose destination is then one entry.
    std::vector<int64_t> offsets;
  };

  void reset() override { in_flight_.clear(); }
  Cycles execute(DynamicInstruction& inst) override;
  void write_back(const DynamicInstruction& inst) override;

  /// Adds a descriptor, and returns the place of its elements.
  ByteSpan open(const Tile& destination, int64_t bytes);
  void select(const Tile& indices, Transfer& transfer);
  void commit_entries(const DynamicInstruction& inst, const Descriptor& store);

  /// The oldest is first.
  std::vector<Descriptor> in_flight_;
  /// For the next store, or for any transfer in a run without values.
  Bytes spare_;
  TableEntries entries_;
};

}  // namespace tilesim
