#include "compiler/codegen/code_builder.h"

#include "compiler/kernel/module.h"
#include "compiler/kernel/verification.h"
#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim {
namespace {

const Verification kLoopCheck{"a loop of the code"};

/// Calls `visit` with each instruction of a loop's body and its counterpart in a later trip.
template <class Visit>
void pair_up(CodeSequence& body, const CodeSequence& later, const Visit& visit) {
  kLoopCheck.that(body.items.size() == later.items.size(), "its trips differ in length");
  for (size_t i = 0; i < body.items.size(); ++i) {
    auto* inner = std::get_if<CodeLoop>(&body.items[i].content);
    const CodeItem& other = later.items[i];
    kLoopCheck.that(body.items[i].content.index() == other.content.index() &&
                        (inner == nullptr || inner->length == other.loop()->length),
                    "its trips differ in their loops");
    if (inner != nullptr) {
      pair_up(inner->body, other.loop()->body, visit);
    } else {
      visit(std::get<MachineInstruction>(body.items[i].content),
            std::get<MachineInstruction>(other.content));
    }
  }
}

void learn_advances(CodeSequence& body, const CodeSequence& second_trip) {
  pair_up(body, second_trip, [](MachineInstruction& first, const MachineInstruction& second) {
    Advances advances{};
    std::ranges::transform(kPointers, advances.begin(), [&](auto pointer) {
      return (second.instruction.*pointer).offset - (first.instruction.*pointer).offset;
    });
    if (first.part && second.part) {
      advances[kPartAdvance] = second.part->bytes.address - first.part->bytes.address;
      advances[kSlotAdvance] = second.part->slot - first.part->slot;
    }
    first.advances.insert(first.advances.begin(), advances);
  });
}

void verify_trip(CodeSequence& body, int64_t trip, const CodeSequence& wanted) {
  pair_up(body, wanted, [&](const MachineInstruction& first, const MachineInstruction& later) {
    kLoopCheck.that(first.in_trips({&trip, 1}) == later.instruction && first.block == later.block &&
                        first.part_in_trips({&trip, 1}) == later.part &&
                        std::ranges::equal(std::span(first.advances).subspan(1), later.advances),
                    "trip {} is not the first with its addresses advanced", trip);
  });
}

/// The loop will run the start of its body in place of `rest`.
void verify_rest(const CodeSequence& body, int64_t trip, const CodeSequence& rest) {
  if (rest.length == 0) return;
  kLoopCheck.that(rest.length <= body.length, "its last trip is too long");
  std::vector<std::tuple<Instruction, std::optional<size_t>, std::optional<PartDecl>>> wanted;
  for_each_executed(rest, [&](const MachineInstruction& one, std::span<const int64_t> inner) {
    wanted.emplace_back(one.in_trips(inner), one.block, one.part_in_trips(inner));
  });
  auto next = wanted.begin();
  for_each_executed(body, [&](const MachineInstruction& one, std::span<const int64_t> inner) {
    if (next == wanted.end()) return;
    std::vector<int64_t> trips = {trip};
    trips.insert(trips.end(), inner.begin(), inner.end());
    kLoopCheck.that(std::tuple(one.in_trips(trips), one.block, one.part_in_trips(trips)) == *next++,
                    "trip {} does not begin as the others do", trip);
  });
}

}  // namespace

void CodeBuilder::begin_section(size_t owner, size_t stage) {
  set_owner(owner);
  if (!code_.empty() && code_.back().first_owner == owner && code_.back().stage == stage) return;
  code_.push_back({owner, stage});
  blocks_.clear();
}

void CodeBuilder::append(CodeItem item) {
  executed_ += item.length();
  if (executed_ > kMaxTileInstructions) throw InputError("{}", too_many_instructions());
  current().length += item.length();
  current().items.push_back(std::move(item));
}

void CodeBuilder::emit(const Primitive& primitive) {
  MachineInstruction selected{.instruction = primitive.instruction, .owner = owner_};
  for (const auto& [part, space] : parts_) {
    if (space != primitive.instruction.space_of(&Instruction::dst)) continue;
    const int64_t offset = primitive.instruction.dst.offset - part.slot;
    if (offset >= 0 && offset < part.bytes.elements()) selected.part = part;
  }
  if (const std::optional<ParameterBlock>& block = primitive.block) {
    std::vector<OwnedBlock>& blocks = code_.back().blocks;
    const auto [entry, is_new] =
        blocks_.try_emplace({owner_, block->layout().name, copy_of(block->bytes())}, blocks.size());
    if (is_new) blocks.push_back({owner_, *block});
    selected.block = entry->second;
  }
  append({std::move(selected)});
}

CodeSequence CodeBuilder::aside(const std::function<void()>& emit_part) {
  CodeSequence outside = std::exchange(current(), {});
  emit_part();
  executed_ -= current().length;
  return std::exchange(current(), std::move(outside));
}

void CodeBuilder::loop(int64_t trips, const std::function<void(int64_t)>& emit_trip,
                       const std::function<void()>& emit_rest) {
  if (trips < kFewestTrips) {
    for (int64_t trip = 0; trip < trips; ++trip) emit_trip(trip);
    return emit_rest();
  }
  CodeSequence body = aside([&] { emit_trip(0); });
  learn_advances(body, aside([&] { emit_trip(1); }));
  verify_trip(body, trips - 1, aside([&] { emit_trip(trips - 1); }));
  const CodeSequence rest = aside(emit_rest);
  verify_rest(body, trips, rest);
  const int64_t length = trips * body.length + rest.length;
  if (length > 0) append({CodeLoop{std::move(body), length}});
}

void CodeBuilder::loops(const Dims& counts, const std::function<void(const Dims&)>& emit_position,
                        bool ends_differ) {
  if (counts.empty()) return emit_position({});
  const auto emit_trip = [&](int64_t trip, bool at_an_end) {
    const auto emit_inner = [&](const Dims& inner) {
      emit_position(Dims{trip}.followed_by(inner));
    };
    loops(counts.part(1, counts.size()), emit_inner, at_an_end);
  };
  if (!ends_differ) return loop(counts[0], [&](int64_t trip) { emit_trip(trip, false); });
  emit_trip(0, true);
  loop(counts[0] - 2, [&](int64_t trip) { emit_trip(trip + 1, false); });
  if (counts[0] > 1) emit_trip(counts[0] - 1, true);
}

}  // namespace tilesim
