#include "sim/observe/report/estimates.h"

#include <cmath>

#include "isa/instructions/unit.h"

namespace tilesim {
namespace {

constexpr double kMicro = 1e-6;  // from pJ to uJ, and from um2 to mm2
constexpr double kKiB = 1024;

double real(int64_t count) { return static_cast<double>(count); }

}  // namespace

Events& Events::operator+=(const Events& other) {
  integer_macs += other.integer_macs;
  float_macs += other.float_macs;
  vector_elements += other.vector_elements;
  scratchpad_bytes += other.scratchpad_bytes;
  memory_bytes += other.memory_bytes;
  words_fetched += other.words_fetched;
  return *this;
}

Estimate energy_of(const Events& events, const Settings& machine) {
  const Settings::Energy& pj = machine.energy;
  const double on_chip = pj.scale * kMicro;
  // Most of an access goes on wires, which are as long as the memory's side.
  const double wires = std::sqrt(real(machine.scratchpad.size) / (128 * kKiB));
  return {.matrix = on_chip * (real(events.integer_macs) * pj.mac_pj +
                               real(events.float_macs) * pj.float_mac_pj),
          .vector = on_chip * real(events.vector_elements) * pj.vector_pj,
          .scratchpad = on_chip * real(events.scratchpad_bytes) * pj.scratchpad_pj * wires,
          .memory = kMicro * real(events.memory_bytes) * pj.memory_pj,
          .sequencer = on_chip * real(events.words_fetched) * pj.fetch_pj};
}

Estimate area_of(const Settings& machine) {
  constexpr int64_t kQueues = kQueueCount;
  constexpr int64_t kEntryBytes = 192;  // the longest instruction and a parameter block, about
  constexpr int64_t kEngines = 2;
  const Settings::Area& um2 = machine.area;
  const double scale = um2.scale * kMicro;
  const auto storage = [&](int64_t bytes) { return scale * real(bytes) / kKiB * um2.kib_um2; };
  return {.matrix = scale * real(machine.matrix.rows * machine.matrix.cols) * um2.cell_um2,
          .vector = scale * real(machine.vector.lanes) * um2.lane_um2,
          .scratchpad = storage(machine.scratchpad.size) +
                        scale * real(machine.scratchpad.banks) * um2.bank_um2,
          .memory = storage(kEngines * machine.dma.requests_in_flight * machine.dma.burst_bytes),
          .sequencer = storage(kQueues * machine.sequencer.queue_depth * kEntryBytes)};
}

}  // namespace tilesim
