#include "models/top/datapaths.h"

namespace tilesim {
namespace {

constexpr double kMicro = 1e-6;  // from pJ to uJ, and from um2 to mm2

double real(int64_t count) { return static_cast<double>(count); }
double cells(const Settings& machine) { return real(machine.matrix.rows * machine.matrix.cols); }

double cell_um2(const Settings& machine) {
  const Settings::Matrix& array = machine.matrix;
  const Settings::Area& um2 = machine.area;
  const double sum_bits = real(machine.numerics.accumulator_bits.value_or(32) - 32);
  // A sparse cell holds an index, and the inputs that it chooses from.
  const int64_t choice = kSparseGroup / kept_of_four(array.sparsity);
  const int64_t bits = (array.preload_weights ? 8 : 0) + (choice > 1 ? 2 + 8 * (choice - 1) : 0);
  return std::max(um2.cell_um2 + sum_bits * (um2.adder_um2 / 32 + um2.register_um2), 0.0) +
         um2.multiplier_um2 / 4 / real(array.int16_cycles) +
         um2.float_um2 / real(array.float_cycles) + real(bits) * um2.register_um2;
}

/// What lies around the cells.
double array_edge_um2(const Settings& machine) {
  const Settings::Matrix& array = machine.matrix;
  const double columns = real(array.cols);
  const auto rate = [&](std::optional<Rate> limit) { return limit ? limit->per_cycle() : columns; };
  const int64_t taps = array.depthwise ? std::min(array.depthwise_taps, array.rows) : 0;
  const int64_t parts = std::min(array.packed_taps.value_or(array.rows), array.rows);
  const double bits = 8 * (rate(array.weights_per_cycle) + real(taps) * columns) +
                      32 * real(parts) + (array.pipelined ? 32 * columns : 0) +
                      (array.overlap_outputs ? 32 * columns : 0);
  return rate(array.outputs_per_cycle) * machine.area.multiplier_um2 +
         bits * machine.area.register_um2;
}

double lanes_um2(const Settings& machine) {
  constexpr double kTableKiB = 0.25;
  const Settings::Vector& unit = machine.vector;
  const Settings::Area& um2 = machine.area;
  // A step of n cycles needs 1/n of its part of a lane.
  const double share = 0.26 / real(unit.simple_cycles) + 0.26 / real(unit.multiply_cycles) +
                       0.42 / real(unit.function_cycles) + 0.02 / real(unit.add_cycles) +
                       0.02 / real(unit.sum_cycles) + 0.02 / real(unit.compare_cycles);
  const double lane = share * um2.lane_um2 + 8 * real(unit.rows_per_step - 1) * um2.register_um2 +
                      (unit.reduce_tree ? um2.adder_um2 : 0) +
                      (unit.line_buffers ? kTableKiB * um2.kib_um2 : 0);
  return real(unit.lanes) * lane + real(unit.lookups_per_cycle) * kTableKiB * um2.kib_um2;
}

}  // namespace

Datapath array_datapath() {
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
            return machine.area.scale * kMicro *
                   (cells(machine) * cell_um2(machine) + array_edge_um2(machine));
          }};
}

Datapath lanes_datapath() {
  return {
      .bound_key = "vector",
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
          [](const Settings& machine) { return machine.area.scale * kMicro * lanes_um2(machine); }};
}

}  // namespace tilesim
