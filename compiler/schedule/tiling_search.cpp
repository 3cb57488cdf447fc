#include "compiler/schedule/tiling_search.h"

#include <numeric>

#include "compiler/kernel/convolution.h"
#include "compiler/kernel/elementwise.h"
#include "compiler/schedule/cost_model.h"
#include "compiler/schedule/descent.h"
#include "compiler/schedule/operand_buffer.h"
#include "compiler/schedule/tile_pipeline.h"

namespace tilesim {
namespace {

struct BandCuts {
  Dims loops;
  /// The loops' sizes, from the whole of the band down to a single position.
  std::vector<Dims> cuts;

  BandCuts(const LoopNest& nest, const Dims& granules, const Dims& band) : loops(band) {
    Dims sizes;
    for (const int64_t loop : loops) sizes.push_back(nest.extents[loop]);
    cuts = {sizes};
    for (size_t i = 0; i < loops.size(); ++i) {
      for (const int64_t size : sizes_for(sizes[i], granules[loops[i]])) {
        if (std::exchange(sizes[i], size) != size) cuts.push_back(sizes);
      }
    }
  }

  void apply(const Dims& cut, Dims& size) const {
    for (size_t i = 0; i < loops.size(); ++i) size[loops[i]] = cut[i];
  }
};

std::vector<Dims> loop_orders(const LoopNest& nest) {
  std::vector<Dims> orders;
  std::vector<size_t> bands(nest.parallel.size());
  std::iota(bands.begin(), bands.end(), 0);
  for (bool more = true; more; more = std::ranges::next_permutation(bands).found) {
    Dims order;
    for (const size_t band : bands) order = order.followed_by(nest.parallel[band]);
    orders.push_back(order.followed_by(nest.reduction));
  }
  return orders;
}

class TilingSearch {
 public:
  TilingSearch(const Kernel& kernel, SearchBudget budget, const Settings& settings,
               TrafficPrice price)
      : nest_(kernel.nest),
        costs_(kernel, settings),
        budget_(budget),
        issue_(settings),
        pipeline_(kernel, costs_, settings, price),
        orders_(loop_orders(nest_)),
        size_(nest_.extents) {
    bands_.emplace_back(nest_, costs_.granules(), nest_.reduction);
    for (const Dims& band : nest_.parallel) bands_.emplace_back(nest_, costs_.granules(), band);
  }

  std::optional<TilingChoice> run() {
    try_band(0);
    return best_;
  }

 private:
  /// Cutting a loop never makes the arithmetic cheaper, so with the later
  /// bands still whole, its time bounds all the tilings that cut them.
  Trial try_band(size_t index) {
    const BandCuts& band = bands_[index];
    Descent descent;
    for (const Dims& cut : band.cuts) {
      if (index == 0 && !costs_.splits_freely() && best_) break;
      band.apply(cut, size_);
      const Cycles least =
          std::max(scaled(tile_cycles(size_), tiles()), least_.cycles) + least_.toll;
      if (least > best_score_ + scaled(best_score_, 0.25)) break;  // more than granules can explain
      if (!clearly_less(least, best_score_)) continue;
      const Trial trial = index + 1 < bands_.size() ? try_band(index + 1) : try_orders();
      // If no transfer follows the band, cutting it can only make room.
      if (!descent.add(trial) || (!trial.cramped && !pipeline_.streams_along(band.loops))) break;
    }
    band.apply(band.cuts[0], size_);
    return descent.best();
  }

  [[nodiscard]] Cycles tile_cycles(const Dims& size) const {
    return std::max(costs_.compute(size), issue_.arithmetic);
  }

  /// A smaller one at the end of a loop counts as a fraction.
  [[nodiscard]] double tiles() const { return ratio(nest_.extents.product(), size_.product()); }

  Trial try_orders() {
    if (!costs_.takes(size_) || pipeline_.resize(size_) > budget_.bytes) return {};
    const Cycles arithmetic =
        sum_over_tiles(nest_.extents, size_, [&](const Dims& size) { return tile_cycles(size); });
    if (!clearly_less(arithmetic, best_score_)) return {};
    Trial lowest;
    const auto is_cut = [&](const Dims& band) {
      return in_order(size_, band) != in_order(nest_.extents, band);
    };
    const size_t orders = std::ranges::count_if(nest_.parallel, is_cut) > 1 ? orders_.size() : 1;
    for (const Dims& order : std::span(orders_).first(orders)) {
      const TilingChoice choice = pipeline_.estimate(order, arithmetic, budget_.bytes);
      lowest.include({budget_.score(choice.estimate), pipeline_.is_cramped()});
      if (!clearly_less(budget_.score(choice.estimate), best_score_)) continue;
      best_ = choice;
      best_score_ = budget_.score(choice.estimate);
    }
    return lowest;
  }

  const LoopNest& nest_;
  CostModel costs_;
  SearchBudget budget_;
  IssueCycles issue_;
  TilePipeline pipeline_;
  std::vector<Dims> orders_;
  std::vector<BandCuts> bands_;
  Dims size_;
  CostEstimate least_ = pipeline_.least(budget_.prefetched);
  std::optional<TilingChoice> best_;
  Cycles best_score_ = kNever;
};

/// It must leave a quarter of the scratchpad, and never less than the smallest tiles of any
/// operator need: a look-up table and a few lines.
bool fits_whole(const LoopNest& nest, const KernelOperand& operand, const Settings& settings) {
  const int64_t size = settings.scratchpad.size;
  const int64_t alignment = settings.scratchpad.alignment;
  OperandBuffer buffer(nest, operand, alignment);
  buffer.resize(nest.extents);
  return buffer.slot_bytes() <= size - std::max(size / 4, 2048 + 16 * alignment);
}

}  // namespace

Kernel running_alone(Kernel kernel, const Settings& settings) {
  LoopNest& nest = kernel.nest;
  for (KernelOperand& input : nest.inputs) {
    if (input.whole_in == 0) continue;
    if (input.view.on_chip() || !fits_whole(nest, input, settings)) input.whole_in = 0;
  }
  if (auto* body = std::get_if<ContractionBody>(&kernel.body))
    simplify_pointwise(nest, *body, settings.schedule.join_rows);
  // A DMA engine would transpose with a burst for each element, so the vector unit does that.
  if (std::holds_alternative<CopyBody>(kernel.body) && !transposes(nest)) {
    // From memory to memory, a tile is stored from the slot that it was loaded into.
    nest.inputs[0].direct = nest.outputs[0].view.on_chip();
    nest.outputs[0].direct = !nest.inputs[0].view.on_chip() || !nest.outputs[0].view.on_chip();
  }
  return kernel;
}

std::optional<TilingChoice> choose_tiling(const Kernel& kernel, SearchBudget budget,
                                          const Settings& settings, TrafficPrice price) {
  return TilingSearch(kernel, budget, settings, price).run();
}

int64_t least_workspace(const Kernel& kernel, const Settings& settings) {
  const CostModel costs(kernel, settings);
  return TilePipeline(kernel, costs, settings, {})
      .resize(Dims::filled(kernel.nest.extents.size(), 1));
}

KernelSchedule assign_slots(const Kernel& kernel, const Tiling& tiling, const Settings& settings) {
  const LoopNest& nest = kernel.nest;
  const int64_t alignment = settings.scratchpad.alignment;
  const BankSkew skew(CostModel(kernel, settings).skewed(), settings);
  KernelSchedule schedule{tiling, std::vector<TileSlots>(nest.operands())};
  int64_t used = 0;
  for (size_t i = 0; i < nest.operands(); ++i) {
    if (!nest.operand(i).is_buffered()) continue;
    OperandBuffer buffer(nest, nest.operand(i), alignment);
    buffer.resize(tiling.size);
    schedule.operands[i] =
        skew.take(used, buffer.slot_bytes(), std::min(tiling.depth, buffer.transfers(tiling)));
    schedule.operands[i].strides = buffer.slot().strides;
  }
  for (const LocalBuffer& local : nest.locals) {
    schedule.locals.push_back(skew.take(used, local_bytes(nest, local, tiling.size, alignment), 1));
  }
  return schedule;
}

}  // namespace tilesim
