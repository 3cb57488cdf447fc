#include "sim/observe/report/cycle_attribution.h"

#include "isa/encoding/codec.h"
#include "isa/ethosu/operation.h"

namespace tilesim {

CycleAttribution::CycleAttribution(const Program& program, const Settings& machine)
    : report_{.machine = machine,
              .open_sizes = program.open_sizes,
              .cut = program.cut,
              .groups = program.groups,
              .peak_scratchpad_bytes = program.peak_bytes(Space::scratchpad),
              .peak_memory_bytes = program.peak_bytes(Space::memory),
              .tokens = token_figures(program)},
      memory_(program, at_peak_rates(machine)),
      busy_until_(program.cores),
      hidden_until_(program.operators.size(), {busy_until_}) {
  for (const OperatorDecl& declared : program.operators) report_.operators.push_back({declared});
}

void CycleAttribution::advance_to(Cycles moment) {
  const auto priority = [&](const Active& inst) {
    return std::tuple(inst.role == UnitRole::parameters, inst.work_start > now_,
                      inst.computes() ? index_of(inst.unit) : kMaxUnits, inst.number);
  };
  while (now_ < moment) {
    std::erase_if(active_, [&](const Active& inst) { return inst.end <= now_; });
    Cycles next = moment;
    for (const Active& inst : active_) {
      next = std::min(next, inst.work_start > now_ ? inst.work_start : inst.end);
    }

    const auto first = std::ranges::min_element(active_, {}, priority);
    const bool any = first != active_.end() && first->role != UnitRole::parameters;
    const bool working = any && first->work_start <= now_;
    const size_t owner = any ? first->owner : sequencer_owner_;
    count_hidden(owner, next);
    OperatorStats& charged = stats(owner);
    (!working            ? charged.setup
     : first->computes() ? charged.compute
                         : charged.traffic) += next - now_;
    now_ = next;
  }
}

void CycleAttribution::count_hidden(size_t charged, Cycles until) {
  for (const Active& inst : active_) {
    if (inst.owner == charged || (inst.computes() && inst.work_start > now_)) continue;
    const size_t unit = index_of(inst.unit);
    HiddenUntil& counted = hidden_until_[inst.owner];
    Cycles& last = inst.computes() ? counted.work[inst.core].at(unit) : counted.traffic;
    if (std::exchange(last, until) == until) continue;
    LowerBound& bound = stats(inst.owner).bound;
    (inst.computes() ? bound.hidden_work.at(unit) : bound.hidden_traffic) += until - now_;
  }
}

void CycleAttribution::on_fetch(const DynamicInstruction& inst) {
  // The driver's time before a stream is that of its first operator.
  if (inst.operation != nullptr && inst.operation->words > inst.word) sequencer_owner_ = inst.owner;
  advance_to(inst.fetched);
  sequencer_owner_ = inst.owner;
  OperatorStats& own = stats(inst.owner);
  ++own.instructions;
  own.events.words_fetched +=
      inst.operation != nullptr ? inst.operation->words : encoding_of(inst.decoded.opcode).words;
  // The time before the first fetch is the first operator's too.
  own.begin = inst.number == 0 ? Cycles(0) : std::min(own.begin, inst.fetched);
  report_.near_loads += inst.decoded.opcode == Opcode::pload_near ? 1 : 0;
  report_.far_loads += inst.decoded.opcode == Opcode::pload_far ? 1 : 0;
}

void CycleAttribution::on_issue(const DynamicInstruction& inst) {
  advance_to(inst.issued);
  OperatorStats& own = stats(inst.owner);
  own.unit(Unit::sequencer).busy += inst.issued - inst.fetched;
  own.end = std::max(own.end, inst.issued);
}

void CycleAttribution::on_start(const DynamicInstruction& inst) {
  advance_to(inst.start);
  active_.push_back(
      {inst.number, inst.owner, inst.core, inst.unit, inst.role, inst.work_start, kNever});
}

void CycleAttribution::on_end(const DynamicInstruction& inst) {
  if (inst.decoded.is_ordering()) return;
  const auto active = std::ranges::find_if(active_, [&](const Active& one) {
    return one.number == inst.number && one.core == inst.core && one.unit == inst.unit &&
           one.end == kNever;
  });
  if (active != active_.end()) active->end = inst.end;

  // Transfers, and the instructions of a pipelined unit, overlap those before them.
  const Cycles busy_from =
      std::max(inst.start, std::exchange(busy_until_[inst.core].at(index_of(inst.unit)), inst.end));
  OperatorStats& own = stats(inst.owner);
  own.unit(inst.unit).busy += inst.end - busy_from;
  own.end = std::max(own.end, inst.end);
  if (inst.role == UnitRole::compute) return add_arithmetic(inst, busy_from);
  if (inst.operation == nullptr) add_transfer(inst);
}

void CycleAttribution::add_arithmetic(const DynamicInstruction& inst, Cycles busy_from) {
  OperatorStats& own = stats(inst.owner);
  const Cost& cost = inst.cost;
  own.macs += cost.macs;
  own.bound.unit_cycles.at(index_of(inst.unit)) += cost.bound;
  own.events.scratchpad_bytes += cost.scratchpad_bytes;
  Overheads& overheads = own.unit(inst.unit).overheads;
  overheads += cost.overheads;
  overheads.fill_and_drain += inst.work_start - busy_from;

  Activity done{.work = cost.work,
                .macs = cost.macs,
                .elements = cost.elements,
                .lanes_used = cost.lanes_used};
  const Instruction& instruction = inst.decoded;
  if (inst.operation != nullptr) {
    done.integer_macs = cost.macs * inst.operation->kernel()->ifm.precision.bytes;
  } else if (is_float(instruction.src_type)) {
    const DataType type = cost.widened > 0 ? instruction.src_type
                                           : wider(instruction.src_type, instruction.src2_type);
    done.float_macs = (cost.macs + cost.widened) * bits_of(type) / 32;
  } else {
    done.integer_macs =
        cost.macs * bits_of(instruction.src_type) * bits_of(instruction.src2_type) / 64;
  }
  own.events.activity.at(index_of(inst.unit)) += done;
}

void CycleAttribution::add_transfer(const DynamicInstruction& inst) {
  OperatorStats& own = stats(inst.owner);
  const bool writes = inst.role == UnitRole::store;
  (writes ? own.bytes_written : own.bytes_read) += inst.traffic;
  if (inst.role != UnitRole::parameters) own.events.scratchpad_bytes += inst.traffic;

  double stored = 0;
  const auto add = [&](Address address, int64_t bytes) {
    const Route& route = memory_.route(address, writes);
    const double carried = static_cast<double>(bytes * route.stored) / Route::kPlain;
    own.bound.path_cycles.at(route.path) += carried / route.bytes_per_cycle.per_cycle();
    stored += carried;
  };
  const Instruction& instruction = inst.decoded;
  const auto& [bandwidth, latency, compressed] = report_.machine.constants;
  if (instruction.opcode == Opcode::load && (bandwidth || compressed)) {
    // It may cross from one constant to another, and each burst takes its own route.
    const int64_t burst = report_.machine.dma.burst_bytes;
    Runs runs(instruction.src_tile());
    for (bool more = true; more; more = runs.next()) {
      for (int64_t done = 0; done < runs.length(); done += burst) {
        add(runs.address() + done, std::min(burst, runs.length() - done));
      }
    }
  } else {
    add((writes ? instruction.dst : instruction.src).offset, inst.traffic);
  }
  own.events.memory_bytes += static_cast<int64_t>(stored);
}

void CycleAttribution::on_traffic(const DynamicInstruction& inst, const Route& route, int64_t bytes,
                                  bool is_write) {
  OperatorStats& own = stats(inst.owner);
  (is_write ? own.bytes_written : own.bytes_read) += bytes;
  own.events.memory_bytes += bytes;
  own.bound.path_cycles.at(route.path) +=
      static_cast<double>(bytes) / route.bytes_per_cycle.per_cycle();
}

void CycleAttribution::on_stall(const DynamicInstruction& inst, Unit unit, Stall cause,
                                Cycles since, Cycles now) {
  UnitReport& own = stats(inst.owner).unit(unit);
  own.stalled.at(index_of(cause)) += now - since;
  // The sequencer is counted busy from each fetch to its issue.
  if (unit == Unit::sequencer) own.busy += since - now;
}

}  // namespace tilesim
