#pragma once

// Which units a core is built from. No SystemC is needed to read this.

#include <functional>
#include <memory>

#include "models/interfaces/unit_table.h"

namespace tilesim {

class TileUnit;

using UnitFactory =
    std::function<std::unique_ptr<TileUnit>(const char* name, UnitId, const Settings&)>;

/// The factory of a module whose constructor takes just these.
template <class Module>
std::unique_ptr<TileUnit> make_unit(const char* name, UnitId id, const Settings& settings) {
  return std::make_unique<Module>(name, id, settings);
}

class CoreDesign {
 public:
  struct Row {
    UnitInfo info;
    /// Empty for the sequencer and the parameter loader, which every core has.
    UnitFactory factory;
  };

  explicit CoreDesign(std::vector<Row> rows);

  [[nodiscard]] const UnitTable& units() const { return units_; }
  [[nodiscard]] const Row& row(Unit unit) const { return rows_.at(index_of(unit)); }
  /// The same design with another row for that row's unit.
  [[nodiscard]] CoreDesign with(Row row) const;

 private:
  std::vector<Row> rows_;
  UnitTable units_;
};

/// The core that the manual describes.
const CoreDesign& standard_core();

}  // namespace tilesim
