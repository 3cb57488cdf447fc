// A row for each unit. Its queue, its ports, its stalls, its tracks and its share of every report
// follow from that. `docs/design/studies.md` explains the energy and the area.

#include "models/top/core_design.h"
#include "models/units/dma_engine.h"
#include "models/units/matrix_unit.h"
#include "models/units/vector_unit.h"

namespace tilesim {
namespace {

constexpr double kMicro = 1e-6;  // from pJ to uJ, and from um2 to mm2

double real(int64_t count) { return static_cast<double>(count); }
double cells(const Settings& machine) { return real(machine.matrix.rows * machine.matrix.cols); }

Datapath array() {
  return {
      .bound_key = "array",
      .overheads = {{"fill_and_drain", &Overheads::fill_and_drain},
                    {"weight_load", &Overheads::weight_load},
                    {"output_stage", &Overheads::output_stage}},
      .cycles_at_peak = [](const Activity& done,
                           const Settings& machine) { return real(done.macs) / cells(machine); },
      .energy_uj =
          [](const Activity& done, const Settings& machine) {
            const Settings::Energy& pj = machine.energy;
            return pj.scale * kMicro *
                   (real(done.integer_macs) * pj.mac_pj + real(done.float_macs) * pj.float_mac_pj);
          },
      .area_mm2 =
          [](const Settings& machine) {
            return machine.area.scale * kMicro * cells(machine) * machine.area.cell_um2;
          }};
}

Datapath lanes(std::string_view bound_key) {
  return {
      .bound_key = bound_key,
      .overheads = {{"fill_and_drain", &Overheads::fill_and_drain},
                    {"bank_conflicts", &Overheads::bank_conflicts}},
      .cycles_at_peak =
          [](const Activity& done, const Settings& machine) {
            return real(done.lanes_used) / real(machine.vector.lanes);
          },
      .energy_uj =
          [](const Activity& done, const Settings& machine) {
            return machine.energy.scale * kMicro * real(done.elements) * machine.energy.vector_pj;
          },
      .area_mm2 =
          [](const Settings& machine) {
            return machine.area.scale * kMicro * real(machine.vector.lanes) * machine.area.lane_um2;
          }};
}

CoreDesign::Row row(Unit unit, std::string_view title, UnitRole role, UnitFactory factory = nullptr,
                    std::optional<Datapath> datapath = std::nullopt) {
  return {{unit, name_of(unit), title, role, std::move(datapath)}, std::move(factory)};
}

std::vector<CoreDesign::Row> rows() {
  const std::array all = {
      row(Unit::sequencer, "sequencer", UnitRole::sequencer),
      row(Unit::load, "DMA in", UnitRole::load, make_unit<DmaEngine>),
      row(Unit::matrix, "matrix unit", UnitRole::compute, make_unit<MatrixUnit>, array()),
      row(Unit::vector, "vector unit", UnitRole::compute, make_unit<VectorUnit>, lanes("vector")),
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
