#include "sim/report/ledger.h"

namespace tilesim {
namespace {

bool is_arithmetic(Unit unit) { return unit == Unit::matrix || unit == Unit::vector; }

}  // namespace

Ledger::Ledger(const Program& program, const Settings& machine) : report_{.machine = machine} {
  for (const OperatorDecl& declared : program.operators) report_.operators.push_back({declared});
}

void Ledger::advance_to(Cycles moment) {
  const auto priority = [&](const Active& job) {
    return std::tuple(job.work_start > now_, job.unit != Unit::matrix, job.unit != Unit::vector,
                      job.number);
  };
  while (now_ < moment) {
    std::erase_if(active_, [&](const Active& job) { return job.end <= now_; });
    Cycles next = moment;
    for (const Active& job : active_) {
      next = std::min(next, job.work_start > now_ ? job.work_start : job.end);
    }

    const auto first = std::ranges::min_element(active_, {}, priority);
    const bool working = first != active_.end() && first->work_start <= now_;
    Tally& charged = tally(first != active_.end() ? first->owner : sequencer_owner_);
    (!working                     ? charged.setup
     : is_arithmetic(first->unit) ? charged.compute
                                  : charged.traffic) += next - now_;
    now_ = next;
  }
}

void Ledger::on_fetch(const Job& job) {
  advance_to(job.fetched);
  sequencer_owner_ = job.owner;
  ++tally(job.owner).instructions;
  report_.near_loads += job.instruction.opcode == Opcode::pload_near ? 1 : 0;
  report_.far_loads += job.instruction.opcode == Opcode::pload_far ? 1 : 0;
}

void Ledger::on_issue(const Job& job) {
  advance_to(job.issued);
  report_.units[index_of(Unit::sequencer)].busy += job.issued - job.fetched;
}

void Ledger::on_start(const Job& job) {
  advance_to(job.start);
  if (job.unit != Unit::params) {
    active_.push_back({job.number, job.owner, job.unit, job.work_start, kNever});
  }
}

void Ledger::on_end(const Job& job) {
  if (job.instruction.is_ordering()) return;
  const auto active = std::ranges::find(active_, job.number, &Active::number);
  if (active != active_.end()) active->end = job.end;

  // Transfers overlap their unit's earlier ones.
  Cycles& busy_until = busy_until_.at(index_of(job.unit));
  report_.units.at(index_of(job.unit)).busy += job.end - std::max(job.start, busy_until);
  busy_until = job.end;

  Tally& own = tally(job.owner);
  (job.unit == Unit::store ? own.bytes_written : own.bytes_read) += job.traffic;
  if (!is_arithmetic(job.unit)) return;
  own.macs += job.macs;
  own.lanes_used += job.lanes_used;
  if (job.unit == Unit::matrix) own.array_macs += job.macs;
  if (job.unit == Unit::vector) own.vector_work += job.end - job.work_start;
}

void Ledger::on_stall(const Job& /*job*/, Unit unit, Stall cause, Cycles since, Cycles now) {
  UnitReport& own = report_.units.at(index_of(unit));
  own.stalled.at(static_cast<size_t>(cause)) += now - since;
  // The sequencer is counted busy from each fetch to its issue.
  if (unit == Unit::sequencer) own.busy += since - now;
}

}  // namespace tilesim
