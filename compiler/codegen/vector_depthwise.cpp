#include "compiler/codegen/vector_depthwise.h"

namespace tilesim {
namespace {

using enum ContractionBody::Loop;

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
  DepthwiseTile(InstructionSelector& selector, const ContractionBody& body,
                const TileInstance& tile)
      : selector_(selector),
        body_(body),
        tile_(tile),
        sums_(tile.locals[0]),
        spare_(tile.locals[1]),
        mac_{.opcode = Opcode::vmac,
             .acc_bits = body_.accumulator.bits,
             .overflow = body_.accumulator.overflow} {}

  void emit() {
    if (tile_.first) selector_.elementwise(Instruction{.opcode = Opcode::vfill}, sums_);
    for_each_index({tile_.size[kTapRow], tile_.size[kTapColumn]},
                   [&](const Dims& tap) { add_tap(tap); });
    if (!tile_.last) return;
    const Tile output = by_group(tile_.outputs[0]);
    if (is_float(sums_.type)) return finish_floats(output);
    finish_integers(output);
  }

 private:
  [[nodiscard]] Tile by_group(const Tile& channels) const {
    return split_channels(channels, tile_.size[kFilter]);
  }

  /// Only to the sums of the outputs for which the tap lies inside the image.
  void add_tap(const Dims& tap) {
    Tile sums = sums_;
    Tile input = tile_.inputs[body_.input];
    for (const auto& [loop, taps] : {std::pair{kRow, kTapRow}, {kColumn, kTapColumn}}) {
      const Slide& slide = body_.window.at(loop - kRow);
      const int64_t start = slide.position(tile_.start[loop], tile_.start[taps] + tap[loop - kRow]);
      const int64_t begin = std::max<int64_t>(ceil_div(-start, slide.step), 0);
      const int64_t end = std::min(ceil_div(slide.input - start, slide.step), tile_.size[loop]);
      if (begin >= end) return;
      sums = sums.slice(loop, begin, end - begin);
      input = input.slice(loop, start + begin * slide.step - tile_.window_origin(slide, loop, taps),
                          end - begin, slide.step);
    }
    const Tile weights =
        tile_.inputs[ContractionBody::kWeights].slice(0, tap[0], 1).slice(1, tap[1], 1);
    add_products(sums, split_channels(input, 1), by_group(weights.permuted({2})));
  }

  void add_products(const Tile& sums, const Tile& input, Tile weights) {
    if (is_float(sums_.type)) {
      const Tile products = Tile::dense(spare_.space, spare_.address, spare_.type, sums.shape);
      selector_.elementwise(Instruction{.opcode = Opcode::vmul}, products, {input, weights});
      return selector_.elementwise(Instruction{.opcode = Opcode::vadd}, sums, {sums, products});
    }
    MacBlock zeros{body_.block.src_zero, body_.block.weight_zero};
    if (body_.weight_zeros_differ) {
      Tile each = by_group(tile_.inputs[*body_.scales]).as(DataType::int16);
      each.address += offsetof(ChannelScale, weight_zero);
      selector_.elementwise(Instruction{.opcode = Opcode::vsub}, spare_, {weights, each});
      weights = spare_;
      zeros.src2_zero = 0;
    }
    selector_.elementwise({mac_, zeros}, sums, {input, weights});
  }

  void finish_floats(const Tile& output) {
    std::vector<Tile> terms = {sums_};
    if (body_.bias) terms.push_back(by_group(tile_.inputs[*body_.bias]));
    selector_.elementwise(Instruction{.opcode = body_.bias ? Opcode::vadd : Opcode::vconvert},
                          output, terms);
  }

  void finish_integers(const Tile& output) {
    if (body_.bias) {  // as a product with 1, so that it overflows as any other term does
      const Tile one = spare_.permuted({});
      selector_.elementwise(Instruction{.opcode = Opcode::vfill, .value = 1}, one);
      selector_.elementwise(mac_, sums_, {by_group(tile_.inputs[*body_.bias]), one});
    }
    const OutputStage& stage = body_.block.output;
    if (body_.scales) {
      selector_.elementwise({{.opcode = Opcode::vscale, .round = body_.rounding},
                             ScaleBlock{stage.zero, stage.min, stage.max}},
                            output, {sums_, by_group(tile_.inputs[*body_.scales])});
    } else {
      selector_.elementwise(
          {{.opcode = Opcode::vconvert, .round = body_.rounding}, ConvertBlock{0, stage}}, output,
          {sums_});
    }
  }

  InstructionSelector& selector_;
  const ContractionBody& body_;
  const TileInstance& tile_;
  const Tile& sums_;
  const Tile& spare_;
  Instruction mac_;
};

}  // namespace

void emit_depthwise_on_vector(InstructionSelector& selector, const ContractionBody& body,
                              const TileInstance& tile) {
  DepthwiseTile(selector, body, tile).emit();
}

}  // namespace tilesim
