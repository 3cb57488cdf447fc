#include "compiler/codegen/sequential_code.h"

namespace tilesim {
namespace {

/// Only the first `length` instructions.
void execute(const CodeSequence& code, int64_t length, std::vector<int64_t>& trips,
             const ExecutionVisitor& visit) {
  for (const CodeItem& item : code.items) {
    if (length <= 0) return;
    if (const CodeLoop* loop = item.loop()) {
      trips.push_back(0);
      for (int64_t left = std::min(length, loop->length); left > 0; left -= loop->body.length) {
        execute(loop->body, left, trips, visit);
        ++trips.back();
      }
      trips.pop_back();
    } else {
      visit(std::get<MachineInstruction>(item.content), trips);
    }
    length -= item.length();
  }
}

}  // namespace

Instruction MachineInstruction::in_trips(std::span<const int64_t> trips) const {
  Instruction moved = instruction;
  for (size_t loop = 0; loop < trips.size(); ++loop) {
    for (size_t i = 0; i < kPointers.size(); ++i) {
      (moved.*kPointers[i]).offset += trips[loop] * advances[loop][i];
    }
  }
  return moved;
}

std::optional<PartDecl> MachineInstruction::part_in_trips(std::span<const int64_t> trips) const {
  std::optional<PartDecl> moved = part;
  for (size_t loop = 0; moved && loop < trips.size(); ++loop) {
    moved->bytes.address += trips[loop] * advances[loop][kPartAdvance];
    moved->slot += trips[loop] * advances[loop][kSlotAdvance];
  }
  return moved;
}

void for_each_executed(const CodeSequence& code, const ExecutionVisitor& visit) {
  std::vector<int64_t> trips;
  execute(code, code.length, trips, visit);
}

}  // namespace tilesim
