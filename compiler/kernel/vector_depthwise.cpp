#include "compiler/kernel/vector_depthwise.h"

#include "compiler/kernel/widening.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

using enum ConvolutionNest::Loop;

/// The last axis as two: groups, and `filters` within each.
Tile split_channels(Tile tile, int64_t filters) {
  const int64_t stride = tile.strides.back();
  tile.shape.back() /= filters;
  tile.strides.back() *= filters;
  tile.shape.push_back(filters);
  tile.strides.push_back(stride);
  return tile;
}

class DepthwiseTile {
 public:
  DepthwiseTile(Emission& emission, const Convolution& conv, const ConvolutionNest& loops,
                const Visit& visit)
      : emission_(emission),
        window_(conv.window),
        sum_(conv.sum),
        loops_(loops),
        visit_(visit),
        sums_(visit.scratch[0]),
        spare_(visit.scratch[1]),
        mac_{.opcode = Opcode::vmac,
             .acc_bits = sum_.accumulator.bits,
             .overflow = sum_.accumulator.overflow} {}

  void emit() {
    if (visit_.first) emission_.elementwise(Instruction{.opcode = Opcode::vfill}, sums_);
    for_each_index({visit_.size[kTapRow], visit_.size[kTapColumn]},
                   [&](const Dims& tap) { add_tap(tap); });
    if (!visit_.last) return;
    const Tile output = by_group(visit_.outputs[0]);
    if (loops_.floats) return finish_floats(output);
    finish_integers(output);
  }

 private:
  [[nodiscard]] Tile by_group(const Tile& tile) const {
    return split_channels(tile, visit_.size[kFilter]);
  }

  /// Only to the sums of the outputs for which the tap lies inside the image.
  void add_tap(const Dims& tap) {
    Tile sums = sums_;
    Tile input = visit_.inputs[loops_.input];
    for (const auto& [loop, taps] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
      const Slide& slide = window_.at(loop - kRow);
      const int64_t start =
          slide.position(visit_.start[loop], visit_.start[taps] + tap[loop - kRow]);
      const int64_t begin = std::max<int64_t>(ceil_div(-start, slide.step), 0);
      const int64_t end = std::min(ceil_div(slide.input - start, slide.step), visit_.size[loop]);
      if (begin >= end) return;
      sums = sums.slice(loop, begin, end - begin);
      input =
          input.slice(loop, start + begin * slide.step - window_origin(slide, visit_, loop, taps),
                      end - begin, slide.step);
    }
    const Tile weights = visit_.inputs[loops_.weights].slice(0, tap[0], 1).slice(1, tap[1], 1);
    add_products(sums, split_channels(input, 1), by_group(weights.permuted({2})));
  }

  void add_products(const Tile& sums, const Tile& input, Tile weights) {
    if (loops_.floats) {
      const Tile products = Tile::dense(spare_.space, spare_.address, spare_.type, sums.shape);
      emission_.elementwise(Instruction{.opcode = Opcode::vmul}, products, {input, weights});
      return emission_.elementwise(Instruction{.opcode = Opcode::vadd}, sums, {sums, products});
    }
    MacBlock zeros{sum_.block.src_zero, sum_.block.weight_zero};
    if (sum_.weight_zeros_differ) {
      Tile each = by_group(visit_.inputs[loops_.scales]).as(DataType::int16);
      each.address += offsetof(ChannelScale, weight_zero);
      emission_.elementwise(Instruction{.opcode = Opcode::vsub}, spare_, {weights, each});
      weights = spare_;
      zeros.src2_zero = 0;
    }
    emission_.elementwise({mac_, zeros}, sums, {input, weights});
  }

  void finish_floats(const Tile& output) {
    std::vector<Tile> terms = {sums_};
    if (sum_.bias) terms.push_back(by_group(visit_.inputs[loops_.bias]));
    emission_.elementwise(Instruction{.opcode = sum_.bias ? Opcode::vadd : Opcode::vconvert},
                          output, terms);
  }

  void finish_integers(const Tile& output) {
    if (sum_.bias) {  // as a product with 1, so that it overflows as any other term does
      const Tile one = spare_.permuted({});
      emission_.elementwise(Instruction{.opcode = Opcode::vfill, .value = 1}, one);
      emission_.elementwise(mac_, sums_, {by_group(visit_.inputs[loops_.bias]), one});
    }
    const OutputStage& stage = sum_.block.output;
    if (sum_.scales) {
      emission_.elementwise({{.opcode = Opcode::vscale, .round = sum_.rounding},
                             ScaleBlock{stage.zero, stage.min, stage.max}},
                            output, {sums_, by_group(visit_.inputs[loops_.scales])});
    } else {
      emission_.elementwise(
          {{.opcode = Opcode::vconvert, .round = sum_.rounding}, ConvertBlock{0, stage}}, output,
          {sums_});
    }
  }

  Emission& emission_;
  const Window& window_;
  const Summation& sum_;
  const ConvolutionNest& loops_;
  const Visit& visit_;
  const Tile& sums_;
  const Tile& spare_;
  Instruction mac_;
};

}  // namespace

void convolve_on_vector(Emission& emission, const Convolution& conv, ConvolutionNest loops) {
  const Settings& settings = emission.settings();
  Nest& nest = loops.nest;
  nest.scratch[0].only_if_split = false;
  const Scratch sums = nest.scratch[0];
  // Room for products, for centred weights, or for a 1.
  nest.scratch.push_back(loops.floats ? Scratch{"spare", sums.type, sums.loops}
                                      : Scratch{"spare", DataType::int32, {kGroup, kFilter}});
  nest.compute = [&](const Dims& size) {
    const Dims shape = size.part(0, loops.filters == 1 ? kFilter : kTapRow);
    const Cycles pass = settings.vector.startup +
                        vector_cycles({.opcode = Opcode::vmac}, shape, sums.type, settings);
    const int64_t per_tap = loops.floats ? 2 : 1;
    // Clearing, the bias and a 64-bit scale take about four more.
    return pass * (size[kTapRow] * size[kTapColumn] * per_tap + 4);
  };
  run_convolution_nest(emission, conv, loops, [&](const Visit& visit) {
    DepthwiseTile(emission, conv, loops, visit).emit();
  });
}

}  // namespace tilesim
