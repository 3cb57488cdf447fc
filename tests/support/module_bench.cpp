#include "tests/support/module_bench.h"

#include <numeric>

#include "isa/assembly/assembler.h"
#include "isa/encoding/codec.h"
#include "isa/semantics/transfer.h"
#include "models/top/core_design.h"

namespace tilesim::test {

Clock bench_clock() { return Clock(sc_core::sc_time(1, sc_core::SC_NS)); }

int64_t cycle() { return bench_clock().now().count; }

void wait_until(int64_t moment) {
  if (moment > cycle()) sc_core::wait(bench_clock().until(Cycles(moment)));
}

std::vector<DynamicInstruction> issued(std::string_view code) {
  const Program program = assemble(fmt::format(".memory 64KiB\n{}", code));
  std::vector<DynamicInstruction> all;
  for (int64_t word = 0; word < std::ssize(program.code);) {
    const Instruction decoded = decode(std::span(program.code).subspan(word));
    const UnitInfo& row = standard_core().units()[unit_of(decoded)];
    all.push_back({.number = std::ssize(all),
                   .word = word,
                   .unit = row.unit,
                   .role = row.role,
                   .decoded = decoded});
    word += encoding_of(decoded.opcode).words;
  }
  return all;
}

void StubStatus::halt() {
  halted_at = cycle();
  end.notify(sc_core::SC_ZERO_TIME);
}

void StubStatus::fail(const DynamicInstruction& inst, std::exception_ptr error) {
  fault = fmt::format("word {}: {}", inst.word,
                      error_of<Fault>([&] { std::rethrow_exception(error); }));
}

void StubCommands::get(DynamicInstruction& inst) {
  if (taken.size() == queue.size()) sc_core::wait(never);
  inst = queue[taken.size()];
  taken.push_back(cycle());
}

void StubScratchpad::write(const DynamicInstruction& writer, const Tile& tile, Bytes elements) {
  scatter(tile, elements, bytes);
  landings.push_back(writer.end.count);
}

StubMemory::StubMemory() { std::iota(bytes.begin(), bytes.end(), 0); }

std::optional<Cycles> StubMemory::transfer(const Transfer& transfer, TransferListener& told) {
  listener = &told;
  first_requests.push_back(transfer.first_request.count);
  if (!transfer.is_write) gather(transfer.tile, transfer.offsets, bytes, transfer.elements);
  wait_until(transfer.first_request.count + ceil_div(std::ssize(transfer.elements), 16) - 1);
  if (!knows_ends) return std::nullopt;
  return std::max(Cycles(cycle() + 20), transfer.not_before);
}

void Bench::at(int64_t moment, std::function<void()> action) {
  sc_core::sc_spawn([moment, action = std::move(action)] {
    wait_until(moment);
    action();
  });
}

void Bench::run() {
  sc_core::sc_start();
  end_threads();
}

void Bench::run(UnitModule& unit) {
  unit.status.bind(status);
  unit.sync.bind(sync);
  at(0, [&] { unit.start({&program, &options_}); });
  run();
}

void Bench::on_stall(const DynamicInstruction& /*inst*/, Unit /*unit*/, Stall cause, Cycles since,
                     Cycles now) {
  stalls.push_back(
      fmt::format("{} {}-{}", standard_core().units().name_of(cause), since.count, now.count));
}

}  // namespace tilesim::test
