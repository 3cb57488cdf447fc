#include "compiler/kernel/module.h"

#include "isa/base/limits.h"
#include "isa/base/text.h"

namespace tilesim {

std::string qualified_name(size_t owner, std::string_view name) {
  return fmt::format("op{}.{}", owner, name);
}

std::string too_many_instructions() {
  return fmt::format(
      "it takes the model past {} tile instructions; a larger scratchpad needs fewer",
      with_commas(kMaxTileInstructions));
}

PartDecl KernelModule::in_dump(PartDecl bytes) const {
  if (!part) return bytes;
  bytes.share = part->buffers[bytes.transient].share;
  bytes.transient = part->buffers[bytes.transient].whole;
  return bytes;
}

WindowBody::Taps WindowBody::taps_of(size_t axis, int64_t output) const {
  const Slide& slide = window.at(axis);
  const auto taps_before = [&](int64_t position) {
    return std::clamp<int64_t>(ceil_div(position - slide.position(output, 0), slide.dilation), 0,
                               slide.taps);
  };
  const int64_t first = taps_before(0);
  const int64_t end = taps_before(slide.input);
  return {first, end, padding_end ? taps_before(padding_end->at(axis)) : end - first};
}

}  // namespace tilesim
