#include "sim/observe/report/ledger.h"

#include "isa/encoding/codec.h"

namespace tilesim {

Ledger::Ledger(const Program& program, const Settings& machine)
    : report_{.machine = machine, .open_sizes = program.open_sizes},
      memory_(program, machine),
      hidden_until_(program.operators.size()) {
  for (const OperatorDecl& declared : program.operators) report_.operators.push_back({declared});
}

void Ledger::advance_to(Cycles moment) {
  const auto priority = [&](const Active& job) {
    return std::tuple(job.unit == Unit::params, job.work_start > now_,
                      computes(job.unit) ? index_of(job.unit) : kUnitCount, job.number);
  };
  while (now_ < moment) {
    std::erase_if(active_, [&](const Active& job) { return job.end <= now_; });
    Cycles next = moment;
    for (const Active& job : active_) {
      next = std::min(next, job.work_start > now_ ? job.work_start : job.end);
    }

    const auto first = std::ranges::min_element(active_, {}, priority);
    const bool any = first != active_.end() && first->unit != Unit::params;
    const bool working = any && first->work_start <= now_;
    const size_t owner = any ? first->owner : sequencer_owner_;
    count_hidden(owner, next);
    Tally& charged = tally(owner);
    (!working                ? charged.setup
     : computes(first->unit) ? charged.compute
                             : charged.traffic) += next - now_;
    now_ = next;
  }
}

void Ledger::count_hidden(size_t charged, Cycles until) {
  for (const Active& job : active_) {
    if (job.owner == charged || (computes(job.unit) && job.work_start > now_)) continue;
    const size_t resource = index_of(computes(job.unit) ? job.unit : Unit::load);
    if (std::exchange(hidden_until_[job.owner].at(resource), until) == until) continue;
    tally(job.owner).bound.hidden.at(resource) += until - now_;
  }
}

void Ledger::on_fetch(const Job& job) {
  advance_to(job.fetched);
  sequencer_owner_ = job.owner;
  Tally& own = tally(job.owner);
  ++own.instructions;
  own.events.words_fetched += encoding_of(job.instruction.opcode).words;
  // The time before the first fetch is the first operator's too.
  own.begin = job.number == 0 ? Cycles(0) : std::min(own.begin, job.fetched);
  report_.near_loads += job.instruction.opcode == Opcode::pload_near ? 1 : 0;
  report_.far_loads += job.instruction.opcode == Opcode::pload_far ? 1 : 0;
}

void Ledger::on_issue(const Job& job) {
  advance_to(job.issued);
  Tally& own = tally(job.owner);
  own.unit(Unit::sequencer).busy += job.issued - job.fetched;
  own.end = std::max(own.end, job.issued);
}

void Ledger::on_start(const Job& job) {
  advance_to(job.start);
  active_.push_back({job.number, job.owner, job.unit, job.work_start, kNever});
}

void Ledger::on_end(const Job& job) {
  if (job.instruction.is_ordering()) return;
  const auto active = std::ranges::find(active_, job.number, &Active::number);
  if (active != active_.end()) active->end = job.end;

  // Transfers, and the instructions of a pipelined unit, overlap those before them.
  const Cycles busy_from =
      std::max(job.start, std::exchange(busy_until_.at(index_of(job.unit)), job.end));
  Tally& own = tally(job.owner);
  own.unit(job.unit).busy += job.end - busy_from;
  own.end = std::max(own.end, job.end);
  if (computes(job.unit)) return add_arithmetic(job, busy_from);
  add_transfer(job);
}

void Ledger::add_arithmetic(const Job& job, Cycles busy_from) {
  Tally& own = tally(job.owner);
  const Cost& cost = job.cost;
  own.macs += cost.macs;
  own.bound.unit_cycles.at(index_of(job.unit)) += cost.bound;
  own.events.vector_elements += cost.elements;
  own.events.scratchpad_bytes += cost.scratchpad_bytes;
  Overheads& overheads = own.unit(job.unit).overheads;
  overheads += cost.overheads;
  overheads.fill_and_drain += job.work_start - busy_from;
  if (job.unit == Unit::matrix) {
    const Instruction& instruction = job.instruction;
    if (is_float(instruction.src_type)) {
      own.events.float_macs += cost.macs;
    } else {
      own.events.integer_macs +=
          cost.macs * size_of(instruction.src_type) * size_of(instruction.src2_type);
    }
    own.array_macs += cost.macs;
  } else if (job.unit == Unit::vector) {
    own.lanes_used += cost.lanes_used;
    own.vector_work += cost.work;
  }
}

void Ledger::add_transfer(const Job& job) {
  Tally& own = tally(job.owner);
  const bool writes = job.unit == Unit::store;
  (writes ? own.bytes_written : own.bytes_read) += job.traffic;
  if (job.unit != Unit::params) own.events.scratchpad_bytes += job.traffic;

  double stored = 0;
  const auto add = [&](Address address, int64_t bytes) {
    const Route& route = memory_.route(address, writes);
    const double carried = static_cast<double>(bytes * route.stored) / Route::kPlain;
    own.bound.path_cycles.at(route.path) += carried / route.bytes_per_cycle.per_cycle();
    stored += carried;
  };
  const Instruction& instruction = job.instruction;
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
    add((writes ? instruction.dst : instruction.src).offset, job.traffic);
  }
  own.events.memory_bytes += static_cast<int64_t>(stored);
}

void Ledger::on_stall(const Job& job, Unit unit, Stall cause, Cycles since, Cycles now) {
  UnitReport& own = tally(job.owner).unit(unit);
  own.stalled.at(static_cast<size_t>(cause)) += now - since;
  // The sequencer is counted busy from each fetch to its issue.
  if (unit == Unit::sequencer) own.busy += since - now;
}

}  // namespace tilesim
