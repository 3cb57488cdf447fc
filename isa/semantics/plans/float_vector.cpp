// Vector instructions that take or give floats.

#include "isa/semantics/plans/plan.h"
#include "isa/semantics/plans/staging.h"
#include "isa/semantics/reduction.h"
#include "isa/types/float_order.h"

namespace tilesim {
namespace {

/// The target and then the sources, with as few axes as they allow.
std::vector<Tile> merged_operands(const Planning& planning) {
  const Instruction& in = planning.instruction();
  std::vector<Tile> tiles = {planning.target, in.src_tile()};
  switch (in.opcode) {
    case Opcode::vselect:
      tiles.insert(tiles.end(), {in.src2_tile().as(in.src_type), in.mask_tile()});
      break;
    case Opcode::vadd:
    case Opcode::vsub:
    case Opcode::vmul:
    case Opcode::vdiv:
    case Opcode::vmax:
    case Opcode::vmin:
    case Opcode::vcompare: tiles.push_back(in.src2_tile()); break;
    default: break;
  }
  merge_axes(tiles);
  return tiles;
}

/// Whether they are float32 and masks in rows that a kernel can read and write where they lie.
bool has_plain_rows(std::span<const Tile> tiles) {
  constexpr int64_t kShortestRow = 16;  // below which a dense copy is quicker
  return (tiles[0].rank() == 1 || tiles[0].shape.back() >= kShortestRow) &&
         tiles[0].strides.back() == size_of(tiles[0].type) &&
         std::ranges::all_of(tiles, [](const Tile& tile) {
           return (tile.type == DataType::float32 || tile.type == DataType::boolean) &&
                  (tile.strides.back() == 0 || tile.strides.back() == size_of(tile.type));
         });
}

Plan plan_plain_rows(simd::RowKernel kernel, std::span<const Tile> tiles) {
  using Offsets = std::array<int64_t, 4>;  // of the target and of each source
  Offsets first{};
  Offsets down{};
  Offsets across{};
  std::array<bool, 3> repeats{};
  for (size_t i = 0; i < tiles.size(); ++i) {
    const Dims strides = tiles[i].strides.widened(3, 0);
    first.at(i) = tiles[i].address.value;
    down.at(i) = strides[0];
    across.at(i) = strides[1];
    if (i > 0) repeats.at(i - 1) = strides[2] == 0;
  }
  const Dims shape = tiles[0].shape.widened(3, 1);
  const auto row = [kernel, repeats, count = shape[2]](const Offsets& at, const uint8_t* from,
                                                       uint8_t* to) {
    kernel({{from + at[1], from + at[2], from + at[3]}, repeats, to + at[0], count});
  };
  // Fused operators run as a great many short rows, for which the loops below would cost as much.
  if (tiles[0].rank() == 1) {
    return [=](ByteView scratchpad, uint8_t* results) {
      row(first, scratchpad.data(), results);
      return true;
    };
  }
  return [=, height = shape[0], width = shape[1]](ByteView scratchpad, uint8_t* results) {
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x) {
        Offsets at = first;
        for (size_t i = 0; i < at.size(); ++i) at[i] += y * down[i] + x * across[i];
        row(at, scratchpad.data(), results);
      }
    }
    return true;
  };
}

/// Any other operands, as one row of dense float32.
class StagedRow {
 public:
  StagedRow(const Planning& planning, simd::RowKernel kernel, std::span<const Tile> tiles)
      : kernels_(&planning.kernels()),
        kernel_(kernel),
        results_(tiles[0]),
        type_(tiles[0].type),
        count_(tiles[0].elements()) {
    for (const Tile& tile : tiles.subspan(1)) {
      const bool repeats = tile.extent().size() == size_of(tile.type);
      const Tile read = repeats ? tile.permuted({0}).slice(0, 0, 1) : tile;
      sources_.push_back({{read, planning.execution.scratchpad}, tile.type, repeats});
    }
  }

  bool operator()(ByteView scratchpad, uint8_t* results) const {
    thread_local std::array<Bytes, 7> rooms;
    simd::Row row{.count = count_};
    for (size_t i = 0; const auto& [codes, type, repeats] : sources_) {
      const uint8_t* elements = codes.in(scratchpad, rooms.at(2 * i));
      if (is_float(type)) {
        elements = widened(*kernels_, type, elements, repeats ? 1 : count_, rooms.at(2 * i + 1));
      }
      row.sources.at(i) = elements;
      row.repeats.at(i++) = repeats;
    }
    const bool narrows = is_float(type_) && type_ != DataType::float32;
    results_.put(results, [&](uint8_t* dense) {
      row.results = narrows ? simd::reuse(rooms.back(), 4 * count_) : dense;
      kernel_(row);
      if (narrows) narrow(*kernels_, type_, row.results, count_, dense);
    });
    return true;
  }

 private:
  struct Source {
    StagedSource codes;
    DataType type;
    bool repeats;
  };

  const simd::KernelSet* kernels_;
  simd::RowKernel kernel_;
  std::vector<Source> sources_;
  StagedResults results_;
  DataType type_;
  int64_t count_;
};

Plan plan_from_integers(const Planning& planning) {
  const Tile source = planning.instruction().src_tile();
  const int32_t zero = planning.execution.block<ConvertBlock>().src_zero;
  if (!is_short_integer(source.type) || !is_small_zero(zero) ||
      planning.target.type != DataType::float32) {
    return {};
  }
  return [codes = StagedSource(source, planning.execution.scratchpad), type = source.type, zero,
          results = StagedResults(planning.target),
          count = source.elements()](ByteView scratchpad, uint8_t* to) {
    thread_local Bytes room;
    const uint8_t* from = codes.in(scratchpad, room);
    results.put(to, [&](uint8_t* dense) {
      with_code_type(type, [=]<class Code>(Code) {
        for (int64_t i = 0; i < count; ++i) {
          store_as(dense + 4 * i,
                   static_cast<float>(load_as<Code>(from + i * sizeof(Code)) - zero));
        }
      });
    });
    return true;
  };
}

/// Whole floats, of which NaN counts as the lowest.
template <class Code>
void clamp_to_codes(const uint8_t* __restrict floats, int64_t count, int32_t zero, Bounds bounds,
                    uint8_t* __restrict codes) {
  const auto least = static_cast<float>(bounds.min - zero);
  const auto most = static_cast<float>(bounds.max - zero);
  for (int64_t i = 0; i < count; ++i) {
    const auto whole = load_as<float>(floats + 4 * i);
    const auto limited = static_cast<int32_t>(std::min(std::max(least, whole), most));
    store_as(codes + i * sizeof(Code), static_cast<Code>(limited + zero));
  }
}

Plan plan_to_integers(const Planning& planning) {
  const Instruction& in = planning.instruction();
  const OutputStage output = planning.execution.block<ConvertBlock>().output;
  if (!is_short_integer(in.dst_type) || !is_small_zero(output.zero)) return {};
  const Tile floats = Tile::dense(Space::scratchpad, {}, DataType::float32, Dims(in.shape));
  const StagedRow round(
      planning, planning.kernels().float_kernel({.opcode = Opcode::vround, .round = in.round}),
      std::array{floats, in.src_tile()});
  return [round, results = StagedResults(planning.target), type = in.dst_type, zero = output.zero,
          bounds = output.bounds(in.dst_type),
          count = floats.elements()](ByteView scratchpad, uint8_t* to) {
    thread_local Bytes room;
    round(scratchpad, simd::reuse(room, 4 * count));
    results.put(to, [&](uint8_t* dense) {
      with_code_type(type, [&]<class Code>(Code) {
        clamp_to_codes<Code>(room.data(), count, zero, bounds, dense);
      });
    });
    return true;
  };
}

/// Each window is combined in its order, so several take turns to keep the host busy.
template <class Combine>
void fold_floats(const Tile& windows, const uint8_t* memory, std::span<float> results,
                 Combine combine) {
  constexpr int64_t kAtOnce = 8;
  const int64_t count = windows.shape[2];
  float* row = results.data();
  for_each_index(windows.shape.part(0, 2), [&](const Dims& at) {
    for (int64_t first = 0; first < count; first += kAtOnce) {
      const auto own = [&](int64_t i) { return std::min(first + i, count - 1); };
      std::array<const uint8_t*, kAtOnce> origins{};
      std::array<float, kAtOnce> held{};
      for (int64_t i = 0; i < kAtOnce; ++i) {
        origins[i] = memory + (windows.address.value + at.dot(windows.strides) +
                               own(i) * windows.strides[2]);
        held[i] = row[own(i)];
      }
      for (int64_t y = 0; y < windows.shape[3]; ++y) {
        for (int64_t x = 0; x < windows.shape[4]; ++x) {
          const int64_t tap = y * windows.strides[3] + x * windows.strides[4];
          for (int64_t i = 0; i < kAtOnce; ++i) {
            held[i] = combine(held[i], load_as<float>(origins[i] + tap));
          }
        }
      }
      for (int64_t i = 0; i < kAtOnce; ++i) row[own(i)] = held[i];
    }
    row += count;
  });
}

Plan plan_float_reduction(const Planning& planning) {
  const Instruction& in = planning.instruction();
  if (in.src_type != DataType::float32) return {};
  return [windows = reduction_windows(in), partial = partial_sums(in), kind = in.kind,
          starts = in.start, target = planning.target,
          results = StagedResults(planning.target)](ByteView scratchpad, uint8_t* to) {
    std::vector<float> held = starts ? std::vector(partial.elements(), float_identity(kind))
                                     : decode_floats(partial.type, gather(partial, scratchpad));
    const auto fold = [&](auto combine) { fold_floats(windows, scratchpad.data(), held, combine); };
    switch (kind) {
      case ReduceKind::sum: fold(std::plus()); break;
      case ReduceKind::max: fold([](float a, float b) { return float_max(a, b); }); break;
      default: fold([](float a, float b) { return float_min(a, b); });
    }
    results.put(to, [&](uint8_t* dense) {
      encode_floats(target.type, held, ByteSpan(dense, target.bytes()));
    });
    return true;
  };
}

}  // namespace

Plan plan_float_vector(const Planning& planning) {
  const Instruction& in = planning.instruction();
  if (in.opcode == Opcode::vreduce) return plan_float_reduction(planning);
  if (in.opcode == Opcode::vconvert && !is_float(in.src_type)) return plan_from_integers(planning);
  if (in.opcode == Opcode::vconvert && !is_float(in.dst_type)) return plan_to_integers(planning);
  const simd::RowKernel kernel = planning.kernels().float_kernel(in);
  // A selection keeps the bits of a NaN, which a conversion would not.
  if (kernel == nullptr || (in.opcode == Opcode::vselect && in.src_type != DataType::float32)) {
    return {};
  }
  const std::vector<Tile> tiles = merged_operands(planning);
  if (has_plain_rows(tiles)) return plan_plain_rows(kernel, tiles);
  return StagedRow(planning, kernel, tiles);
}

}  // namespace tilesim
