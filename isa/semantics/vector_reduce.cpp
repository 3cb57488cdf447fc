// Reductions: each element of `dst` combines a window of `src`, in ascending order.

#include <numeric>

#include "isa/semantics/reduction.h"
#include "isa/semantics/stages.h"
#include "isa/timing/reduction_cost.h"
#include "isa/types/float_order.h"

namespace tilesim {
namespace {

Footprint footprint(const Instruction& instruction) {
  return accumulating_footprint(instruction, {reduction_windows(instruction)});
}

Cost cost(const Instruction& instruction, const Settings& settings) {
  return reduction_cost(instruction, footprint(instruction), settings);
}

/// Folds each window into its element of `results`. Windows may overlap, so `read` gets only a few
/// at a time.
template <class Number, class Read, class Combine>
void fold(std::vector<Number>& results, const Instruction& instruction, Read read,
          Combine combine) {
  constexpr int64_t kElementsAtATime = 1 << 14;
  const Tile all = reduction_windows(instruction);
  const int64_t window = Dims(instruction.window).product();
  const int64_t batch = ceil_div(kElementsAtATime, window);
  auto result = results.begin();
  for_each_index({all.shape[0], all.shape[1], ceil_div(all.shape[2], batch)}, [&](const Dims& at) {
    const int64_t count = std::min(batch, all.shape[2] - at[2] * batch);
    const std::vector<Number> values =
        read(all.slice(0, at[0], 1).slice(1, at[1], 1).slice(2, at[2] * batch, count));
    for (int64_t i = 0; i < count; ++i, ++result) {
      const Number* first = &values[i * window];
      *result = std::accumulate(first, first + window, *result, combine);
    }
  });
}

/// Combines each window of 8-bit codes in 32 bits, and hands it to `add(result, combined)`.
template <class Code, class Combine, class Add>
void fold_codes(const Execution& execution, int32_t identity, Combine combine, Add add) {
  const Tile all = reduction_windows(execution.instruction);
  const int64_t count = all.shape[2];
  const int64_t stride = all.strides[2];
  std::vector<int32_t> row(count);
  int64_t result = 0;
  for_each_index(all.shape.part(0, 2), [&](const Dims& at) {
    std::ranges::fill(row, identity);
    int32_t* __restrict combined = row.data();
    for (int64_t y = 0; y < all.shape[3]; ++y) {
      for (int64_t x = 0; x < all.shape[4]; ++x) {
        const auto* codes = reinterpret_cast<const Code*>(
            &execution.scratchpad[all.address.value + at.dot(all.strides) + y * all.strides[3] +
                                  x * all.strides[4]]);
        for (int64_t i = 0; i < count; ++i) combined[i] = combine(combined[i], codes[i * stride]);
      }
    }
    for (const int32_t value : row) add(result++, value);
  });
}

/// A sum that wraps or surely fits may be regrouped, and the extreme code gives the extreme value.
template <class Code>
void fold_codes(std::span<int64_t> results, const Execution& execution, ReduceKind kind,
                int64_t zero) {
  const Accumulator accumulator = execution.instruction.accumulator();
  const int64_t zeros = zero * Dims(execution.instruction.window).product();
  const auto extreme = [&](int32_t identity, auto pick) {
    fold_codes<Code>(
        execution, identity, [=](int32_t a, int32_t b) { return pick(a, b); },
        [&](int64_t i, int64_t code) { results[i] = pick(results[i], code - zero); });
  };
  if (kind == ReduceKind::max) return extreme(INT32_MIN, std::ranges::max);
  if (kind == ReduceKind::min) return extreme(INT32_MAX, std::ranges::min);
  fold_codes<Code>(execution, 0, std::plus<int32_t>(), [&](int64_t i, int64_t sum) {
    results[i] = accumulated(accumulator, results[i], sum - zeros);
  });
}

bool suits_fold_codes(const Execution& execution, int32_t zero) {
  const Instruction& in = execution.instruction;
  const int64_t window = Dims(in.window).product();
  if (execution.kernels == nullptr || !is_8_bit(in.src_type) ||
      !bounds_of(in.src_type).contains(zero) || window > INT32_MAX / UINT8_MAX) {
    return false;
  }
  return (in.acc_bits >= 32 && in.overflow == Overflow::wrap) ||
         (in.start && window * UINT8_MAX <= signed_bounds(in.acc_bits).max);
}

void reduce_floats(const Execution& execution) {
  const Instruction& instruction = execution.instruction;
  const ReduceKind kind = instruction.kind;
  const Tile partial = partial_sums(instruction);
  std::vector<float> results = instruction.start
                                   ? std::vector(partial.elements(), float_identity(kind))
                                   : execution.floats(partial);
  const auto read = [&](const Tile& tile) { return execution.floats(tile); };
  fold(results, instruction, read, [&](float a, float b) {
    return kind == ReduceKind::sum   ? a + b
           : kind == ReduceKind::max ? float_max(a, b)
                                     : float_min(a, b);
  });
  encode_floats(instruction.finish ? instruction.dst_type : partial.type, results,
                execution.result);
}

void reduce_integers(const Execution& execution, ReduceKind kind, const MeanBlock& block) {
  const Instruction& instruction = execution.instruction;
  const Accumulator accumulator = instruction.accumulator();
  const Tile partial = partial_sums(instruction);
  const Bounds limits = signed_bounds(accumulator.bits);
  const int64_t identity = kind == ReduceKind::sum   ? 0
                           : kind == ReduceKind::max ? limits.min
                                                     : limits.max;
  std::vector<int64_t> results =
      instruction.start ? std::vector(partial.elements(), identity) : execution.integers(partial);
  const auto read = [&](const Tile& tile) {
    return read_source(execution, tile, {block.src_zero, {}});
  };
  const auto combine = [=](int64_t result, int64_t value) {
    if (kind == ReduceKind::sum) return accumulated(accumulator, result, value);
    const int64_t held = accumulated(accumulator, 0, value);
    return kind == ReduceKind::max ? std::max(result, held) : std::min(result, held);
  };
  if (!suits_fold_codes(execution, block.src_zero)) {
    fold(results, instruction, read, combine);
  } else if (instruction.src_type == DataType::int8) {
    fold_codes<int8_t>(results, execution, kind, block.src_zero);
  } else {
    fold_codes<uint8_t>(results, execution, kind, block.src_zero);
  }
  if (!instruction.finish) return encode_integers(partial.type, results, execution.result);
  write_result(execution, results, block.output, block.divisor);
}

void check_reduce(const Instruction& instruction) {
  const DataType type = instruction.src_type;
  require_one_domain(instruction, {instruction.dst_type, type});
  if (is_float(type) || instruction.kind == ReduceKind::sum) return;
  if (bounds_of(type).max > signed_bounds(instruction.acc_bits).max) {
    throw InputError("acc_bits is {}; accepted for max and min: enough to hold any {}",
                     instruction.acc_bits, name_of(type));
  }
}

void reduce(const Execution& execution) {
  if (is_float(execution.instruction.src_type)) return reduce_floats(execution);
  const auto [src_zero, output] = execution.block<ReduceBlock>();
  reduce_integers(execution, execution.instruction.kind, {src_zero, 1, output});
}

void check_mean(const Instruction& instruction) {
  require_integer("dst_type", instruction.dst_type);
  require_integer("src_type", instruction.src_type);
}

void mean(const Execution& execution) {
  reduce_integers(execution, ReduceKind::sum, execution.block<MeanBlock>());
}

}  // namespace

std::vector<InstructionDef> reduction_instructions() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  // clang-format off
  const Fields windowed = {&dst, &src, &shape, &window, &params, &dst_type, &src_type, &round, &dst_strides, &src_strides, &window_strides, &acc, &start, &finish, &acc_bits, &overflow};
  Fields of_kind = windowed;
  of_kind.insert(of_kind.begin(), &kind);
  return {
    {Opcode::vreduce, "vreduce", Unit::vector, of_kind, 5, "reduce",
     {{check_reduce, footprint, cost, reduce}},
     "`dst = output(sum, max or min of (src - src_zero))` over the window that starts at each element of `src`, row by row."},
    {Opcode::vmean, "vmean", Unit::vector, windowed, 4, "mean",
     {{check_mean, footprint, cost, mean}},
     "As a `vreduce` sum, with the division by `divisor` made exactly inside the output stage's last rounding. Integers only."},
  };
  // clang-format on
}

}  // namespace tilesim
