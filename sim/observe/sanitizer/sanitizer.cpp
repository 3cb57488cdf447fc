#include "sim/observe/sanitizer/sanitizer.h"

#include "isa/encoding/table.h"
#include "sim/observe/sanitizer/undefined_byte_probe.h"

namespace tilesim {
namespace {

/// Both source formats define plain int32 results to wrap around. An operator that declares no
/// results goes by the outputs that name no operator.
std::vector<bool> modular_operators(const Program& program) {
  std::map<std::optional<size_t>, bool> all_plain;
  for (const TensorDecl& tensor : program.tensors) {
    if (!tensor.producer && tensor.role != TensorRole::output) continue;
    all_plain.try_emplace(tensor.producer, true).first->second &=
        tensor.type.element == DataType::int32 && tensor.type.quantization.scales.empty();
  }
  std::vector<bool> modular(program.operators.size(), all_plain[std::nullopt]);
  for (const auto& [op, plain] : all_plain) {
    if (op) modular[*op] = plain;
  }
  return modular;
}

/// For each byte that is moved, in dense order, whether it is one of `undefined`.
Bytes moved_from(const TableEntries& source, std::vector<AddressRange> undefined) {
  std::ranges::sort(undefined, {}, &AddressRange::begin);
  for (size_t i = 1; i < undefined.size(); ++i) {
    undefined[i].end = std::max(undefined[i].end, undefined[i - 1].end);
  }
  Bytes affected;
  Runs runs(source.entry);
  for (const int64_t offset : source.offsets) {
    for (bool more = true; more; more = runs.next()) {
      for (int64_t i = 0; i < runs.length(); ++i) {
        const Address byte = runs.address() + offset + i;
        const auto range = std::ranges::upper_bound(undefined, byte, {}, &AddressRange::end);
        affected.push_back(range != undefined.end() && range->begin <= byte ? 1 : 0);
      }
    }
  }
  return affected;
}

}  // namespace

Sanitizer::Sanitizer(const Program& program, const Settings& machine, const RunOptions& options)
    : program_(program),
      max_cycles_(options.max_cycles),
      order_(program.cores),
      history_(program, machine, findings_),
      overlaps_(program, machine, findings_),
      modular_(modular_operators(program)) {
  for (size_t core = 0; core < program.cores; ++core) {
    cores_.emplace_back(program, machine, core, options.scratchpad_fill, findings_);
  }
}

void Sanitizer::on_issue(const DynamicInstruction& inst) {
  cores_[inst.core].parameters.on_issue(inst);
  order_.issue(inst);
}

const Region* Sanitizer::home_of(const DynamicInstruction& inst, const Tile& tile, bool writes) {
  const auto [region, strays] = cores_[inst.core].regions.home_of(tile, inst.owner, writes);
  if (!strays || inst.role == UnitRole::parameters) return region;  // which has a check of its own
  const AddressRange range = tile.extent();
  findings_.add(
      {.kind = Finding::Kind::stray_access,
       .site = {tile.space, range, region},
       .party = {writes ? "written" : "read", actor_of(inst)},
       .detail = region == nullptr
                     ? "nothing is declared there"
                     : fmt::format("they are its bytes {} to {}, but it has {}",
                                   range.begin - region->range.begin,
                                   range.end - region->range.begin - 1, region->range.size())});
  return region;
}

void Sanitizer::on_start(const DynamicInstruction& inst) {
  if (inst.end > max_cycles_) return;  // it may be huge, and the run ends before it
  const Accesses accesses(inst, cores_[inst.core].scratchpad.at(inst.start));
  std::vector<const Region*> sources;
  sources.reserve(accesses.reads.size());
  for (const OperandAccess& read : accesses.reads)
    sources.push_back(home_of(inst, read.tile, false));
  const Region* destination = accesses.write ? home_of(inst, accesses.write->tile, true) : nullptr;
  const Region* moved = inst.role == UnitRole::load    ? sources[0]
                        : inst.role == UnitRole::store ? destination
                                                       : nullptr;
  const Starting starting{inst, actor_of(inst, moved), order_.take(inst),
                          cores_[0].regions.owner_for(inst.owner)};
  overlaps_.on_start(inst, accesses);

  if (inst.role == UnitRole::parameters) {
    Undefined undefined;
    history_.read(starting, accesses.reads[0], sources[0], undefined);
    refuse_padding(starting, undefined, "it reaches a parameter register");
  } else if (inst.role == UnitRole::load || inst.role == UnitRole::store) {
    transfer(starting, accesses, destination, sources);
  } else {
    compute(starting, accesses, destination, sources);
  }
}

void Sanitizer::refuse_padding(const Starting& starting, const Undefined& undefined,
                               std::string_view harm) {
  if (undefined.unwritten || !undefined.leak) return;
  const auto& [reader, site] = *undefined.leak;
  findings_.add({Finding::Kind::padding,
                 site,
                 {"used", starting.actor},
                 {"read", reader.number != starting.actor.number ? reader : Actor()},
                 std::string(harm)});
}

void Sanitizer::transfer(const Starting& starting, const Accesses& accesses,
                         const Region* destination, std::span<const Region* const> sources) {
  if (accesses.reads.size() > 1) {
    has_followed_data_ = true;
    Undefined indices;
    history_.read(starting, accesses.reads[1], sources[1], indices);
    refuse_padding(starting, indices, "it reaches an index");
  }
  Undefined undefined;
  history_.read(starting, accesses.reads[0], sources[0], undefined);
  history_.write(
      starting, *accesses.write, destination, undefined,
      undefined.ranges.empty() ? Bytes() : moved_from(accesses.reads[0].used, undefined.ranges));
}

void Sanitizer::compute(const Starting& starting, const Accesses& accesses,
                        const Region* destination, std::span<const Region* const> sources) {
  const DynamicInstruction& inst = starting.inst;
  const Tile& result = accesses.write->tile;
  Undefined undefined;
  for (size_t i = 0; i < sources.size(); ++i) {
    history_.read(starting, accesses.reads[i], sources[i], undefined);
  }

  UndefinedByteProbe probe(inst, cores_[inst.core].scratchpad.at(inst.start), undefined.ranges);
  UndefinedByteProbe::Influence influence;
  if (!undefined.ranges.empty()) {
    influence = probe.influence(result);
    has_followed_data_ = true;
  }
  if (influence.fault) {
    refuse_padding(starting, undefined, "with other bytes there, this faults: " + *influence.fault);
  }
  history_.write(starting, *accesses.write, destination, undefined, influence.on_result);

  if (undefined.unwritten || !watches_sums(inst)) return;
  if (std::optional<std::string> overflow = probe.overflow(result)) {
    findings_.add({.kind = Finding::Kind::overflow,
                   .site = {result.space, result.extent(), destination},
                   .party = {"summed", starting.actor},
                   .detail = std::move(*overflow)});
  }
}

bool Sanitizer::watches_sums(const DynamicInstruction& inst) const {
  const Instruction& in = inst.decoded;
  return definition_of(in.opcode).has(field::overflow) && !is_float(in.src_type) &&
         in.overflow == Overflow::wrap && (!modular_[inst.owner] || in.acc_bits != 32);
}

void Sanitizer::check_outputs() {
  for (const TensorDecl* output : program_.tensors_with(TensorRole::output)) {
    outputs_.push_back({Region::Kind::output, output->name, output->space});
    if (output->writer) outputs_.back().owner = cores_[0].regions.owner_for(*output->writer);
    history_.check_output(*output, outputs_.back());
  }
  overlaps_.check_outputs();
}

std::optional<Fault> Sanitizer::verdict(std::optional<Fault> fault) {
  if (!fault) check_outputs();
  if (findings_.empty()) return fault;
  if (!fault) return Fault(Fault::Kind::finding, "{}", findings_.text()).with(findings_.remarks());
  // Findings come before a fault, since they are likely to be its cause.
  return Fault(fault->kind(), "{}\n\nthen the run faulted: {}", findings_.text(), fault->what())
      .with(findings_.remarks())
      .with(fault->remarks());
}

}  // namespace tilesim
