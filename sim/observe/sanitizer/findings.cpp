#include "sim/observe/sanitizer/findings.h"

#include "isa/assembly/disassembler.h"
#include "isa/assembly/listing.h"
#include "isa/base/text.h"
#include "isa/ethosu/memory.h"

namespace tilesim {
namespace {

constexpr size_t kMostKept = 1000;
constexpr size_t kMostShown = 10;

constexpr std::array<std::string_view, 9> kKindNames = {"race",
                                                        "read of unwritten bytes",
                                                        "padding reaches a result",
                                                        "access outside a declaration",
                                                        "accumulator overflow",
                                                        "parameters from outside their block",
                                                        "output left unwritten",
                                                        "live declarations overlap",
                                                        "access outside a region"};

}  // namespace

std::string Site::text() const {
  if (npu_region) return ethosu::describe({*npu_region, range.begin.value, range.size()});
  return fmt::format("bytes {:#x} to {:#x} of the {}{}", range.begin.value, range.end.value - 1,
                     name_of(space), region != nullptr ? ", in " + region->title() : "");
}

void Findings::add(Finding finding) {
  const std::tuple key(finding.kind, finding.party.actor.word, finding.other.actor.word,
                       finding.site.region);
  const std::pair execution(finding.party.actor.unit.core, finding.party.actor.number);
  const auto known = kept_.find(key);
  if (known == kept_.end()) {
    dropped_ |= kept_.size() == kMostKept;
    if (kept_.size() < kMostKept) kept_.emplace(key, Kept{std::move(finding), added_++, execution});
    return;
  }
  Kept& kept = known->second;
  if (std::exchange(kept.latest, execution) != execution) ++kept.times;
  if (kept.times > 1 || kept.finding.site.space != finding.site.space ||
      kept.finding.site.npu_region != finding.site.npu_region) {
    return;
  }
  AddressRange& range = kept.finding.site.range;
  range = {std::min(range.begin, finding.site.range.begin),
           std::max(range.end, finding.site.range.end)};
}

void Findings::withdraw_unwritten_read(const Actor& reader) {
  constexpr Finding::Kind kKind = Finding::Kind::unwritten_read;
  auto entry = kept_.lower_bound({kKind, reader.word, INT64_MIN, nullptr});
  while (entry != kept_.end() && entry->second.finding.kind == kKind &&
         entry->second.finding.party.actor.word == reader.word) {
    const Actor& actor = entry->second.finding.party.actor;
    const bool same = actor.number == reader.number && actor.unit == reader.unit;
    entry = same ? kept_.erase(entry) : std::next(entry);
  }
}

std::string Findings::text(const Kept& kept) const {
  const auto& [kind, site, party, other, detail] = kept.finding;
  std::string text = fmt::format("{}: {}", kKindNames.at(static_cast<size_t>(kind)), site.text());
  if (kept.times > 1) text += fmt::format(" (the first of {} times)", with_commas(kept.times));
  if (!detail.empty()) text += "\n  " + detail;
  for (const auto& [did, actor] : {other, party}) {
    if (actor.number < 0) continue;
    const bool moves_another = actor.moved != nullptr &&
                               (site.region == nullptr || actor.moved->name != site.region->name);
    text += fmt::format("\n  {} by #{}{}{} at {}", did, actor.number,
                        program_.cores > 1 ? fmt::format(" of core {}", actor.unit.core) : "",
                        moves_another ? ", moving " + actor.moved->title() + ',' : "",
                        program_.offload ? describe_operation(program_, actor.number)
                                         : describe_instruction(program_, actor.word));
  }
  return text;
}

std::vector<const Findings::Kept*> Findings::earliest() const {
  std::vector<const Kept*> in_order;
  in_order.reserve(kept_.size());
  for (const auto& [key, kept] : kept_) in_order.push_back(&kept);
  std::ranges::sort(in_order, {}, &Kept::order);
  in_order.resize(std::min(in_order.size(), kMostShown));
  return in_order;
}

std::vector<Remark> Findings::remarks() const {
  std::vector<Remark> remarks;
  for (const Kept* kept : earliest()) {
    auto [kind, site, party, other, detail] = kept->finding;
    // A missing wait belongs before the one that comes later in the program.
    const bool on_one_core = party.actor.unit.core == other.actor.unit.core;
    if (kind == Finding::Kind::race && on_one_core && other.actor.number > party.actor.number)
      std::swap(party, other);
    if (party.actor.number < 0) continue;
    std::string text = fmt::format("{}: {}", kKindNames.at(static_cast<size_t>(kind)), site.text());
    if (const std::string place = program_.place_of(other.actor.word); other.actor.number >= 0) {
      text += fmt::format(", {} here and {} at {}", party.did, other.did,
                          place.empty() ? fmt::format("word {}", other.actor.word) : place);
    }
    remarks.push_back(
        {party.actor.word, detail.empty() ? text : fmt::format("{}; {}", text, detail)});
  }
  return remarks;
}

std::string Findings::text() const {
  return fmt::format(
      "the sanitizer has {}{} finding{}{}\n\n{}", dropped_ ? "over " : "", kept_.size(),
      kept_.size() == 1 ? "" : "s",
      kept_.size() > kMostShown ? fmt::format("; these are the first {}", kMostShown) : "",
      join(earliest(), "\n\n", [&](const Kept* kept) { return text(*kept); }));
}

}  // namespace tilesim
