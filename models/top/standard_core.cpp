// A row for each unit. Its queue, its ports, its stalls, its tracks and its share of every report
// follow from that.

#include "models/top/core_design.h"
#include "models/top/datapaths.h"
#include "models/units/dma_engine.h"
#include "models/units/matrix_unit.h"
#include "models/units/vector_unit.h"

namespace tilesim {
namespace {

CoreDesign::Row row(Unit unit, std::string_view title, UnitRole role, UnitFactory factory = nullptr,
                    std::optional<Datapath> datapath = std::nullopt) {
  return {{unit, name_of(unit), title, role, std::move(datapath)}, std::move(factory)};
}

std::vector<CoreDesign::Row> rows() {
  const std::array all = {
      row(Unit::sequencer, "sequencer", UnitRole::sequencer),
      row(Unit::load, "DMA in", UnitRole::load, make_unit<DmaEngine>),
      row(Unit::matrix, "matrix unit", UnitRole::compute, make_unit<MatrixUnit>, array_datapath()),
      row(Unit::vector, "vector unit", UnitRole::compute, make_unit<VectorUnit>, lanes_datapath()),
      row(Unit::store, "DMA out", UnitRole::store, make_unit<DmaEngine>),
      row(Unit::params, "parameter loader", UnitRole::parameters),
  };
  static_assert(std::tuple_size_v<decltype(all)> == kUnitCount);
  return {all.begin(), all.end()};
}

}  // namespace

const CoreDesign& standard_core() {
  static const CoreDesign design(rows());
  return design;
}

}  // namespace tilesim
