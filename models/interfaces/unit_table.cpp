#include "models/interfaces/unit_table.h"

#include <stdexcept>

namespace tilesim {

Activity& Activity::operator+=(const Activity& other) {
  work += other.work;
  macs += other.macs;
  integer_macs += other.integer_macs;
  float_macs += other.float_macs;
  elements += other.elements;
  lanes_used += other.lanes_used;
  return *this;
}

UnitTable::UnitTable(std::vector<UnitInfo> rows)
    : rows_(std::move(rows)),
      stalls_{{Stall::params, "params"}, {Stall::queue_full, "queue_full"}, {Stall::halt, "halt"}} {
  if (rows_.size() > kMaxUnits) throw std::logic_error("a core has more than kMaxUnits units");
  for (size_t index = 0; index < rows_.size(); ++index) {
    const UnitInfo& row = rows_[index];
    if (index_of(row.unit) != index || (row.role == UnitRole::sequencer) != (index == 0) ||
        (row.role == UnitRole::compute) != row.datapath.has_value()) {
      throw std::logic_error(std::string(row.name) + ": its row does not suit its place or role");
    }
    if (row.role == UnitRole::parameters) continue;
    stalls_.push_back({waiting_for(row.unit), "wait_" + std::string(row.name)});
  }
  std::ranges::sort(stalls_, {}, &Cause::stall);
}

UnitTable UnitTable::among_cores() const {
  UnitTable table = *this;
  table.stalls_.push_back({Stall::other_core, "wait_core"});
  return table;
}

std::string_view UnitTable::name_of(Stall stall) const {
  return stalls_.at(std::ranges::find(stalls_, stall, &Cause::stall) - stalls_.begin()).name;
}

}  // namespace tilesim
