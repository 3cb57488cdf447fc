#include "models/top/core_design.h"

#include <stdexcept>

namespace tilesim {
namespace {

UnitTable table_of(const std::vector<CoreDesign::Row>& rows) {
  std::vector<UnitInfo> units;
  for (const auto& [info, factory] : rows) {
    const bool built_in = info.role == UnitRole::sequencer || info.role == UnitRole::parameters;
    if (built_in == static_cast<bool>(factory)) {
      throw std::logic_error(std::string(info.name) +
                             (built_in ? " takes no factory" : " needs a factory"));
    }
    units.push_back(info);
  }
  return UnitTable(std::move(units));
}

}  // namespace

CoreDesign::CoreDesign(std::vector<Row> rows) : rows_(std::move(rows)), units_(table_of(rows_)) {}

CoreDesign CoreDesign::with(Row row) const {
  std::vector<Row> rows = rows_;
  rows.at(index_of(row.info.unit)) = std::move(row);
  return CoreDesign(std::move(rows));
}

}  // namespace tilesim
