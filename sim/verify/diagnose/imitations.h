#pragma once

// The ways to imitate an implementation with a mistake in it. Most alter a step and run it again,
// so they serve every operator. Each throws an InputError for a step that it does not apply to.

#include <functional>

#include "sim/verify/diagnose/step.h"

namespace tilesim::diagnosis {

using Imitation = std::function<Results(Step)>;

enum class Side : uint8_t { input, output };

Imitation altered(std::function<void(Step&)> alter);

// codes.cpp: zero points, scales and saturation

/// An element on its way, with the zero point and the type of the tensor at that end.
struct Code {
  int64_t value;
  int64_t zero;
  DataType type;

  [[nodiscard]] int64_t centred() const { return value - zero; }
};
using CodeRule = int64_t (*)(Code);

/// Modulo 2^bits, into the range of a type of up to 32 bits.
int64_t wrapped(int64_t value, DataType type);
/// int8 for uint8, and the other way round.
DataType other_signedness(DataType type);

/// `rule` gives the centred value that is taken for each code of an input.
void misread(Step& step, size_t input, CodeRule rule);
Imitation reading(size_t input, CodeRule rule);

/// `rule` gives the code that is stored for each centred, unsaturated result. A fused activation
/// applies before it, or else to the codes after it.
Imitation writing(CodeRule rule, bool activates_first = true);

/// For operators that only scale at their end: `rule` changes each result just before that.
struct Unscaled {
  int64_t value;
  int64_t terms;
  const TensorType& input;
  const TensorType& output;
};
/// A rule may see to one side's zero point itself.
Imitation before_scaling(int64_t (*rule)(Unscaled), std::optional<Side> own_zero = {});

/// `rule` gives the factor that is applied in place of the right one.
Imitation scaling(double (*rule)(double));

void use_raw_codes(Step& step);
/// Every channel gets the scale and the zero point of the first.
void use_first_channel(Step& step);
Results sign_with_zero_positive(Step step);
Results sign_rescaled(Step step);

// windows.cpp: reductions, pools and convolutions

enum class Zero : uint8_t { real, code };
/// A maximum or minimum that has this as one more term.
Imitation starting_at(Zero zero);
/// The image's border holds this, and counts as data.
Imitation border_of(Zero zero);
/// Each row that is reduced gains padding of this byte, which a mean may also count.
Imitation reducing_padding(uint8_t fill);
/// Reduces blocks of `size` terms into the output's type, and then those with `outer`. With no
/// `outer`, the last block is the result.
Imitation in_blocks(int64_t size, std::initializer_list<std::string_view> ops,
                    std::string_view outer);
void reduce_neighbours(Step& step);
void skip_nan(Step& step);

// layouts.cpp

/// What lies where nothing was written: a byte, or with none the input, for work done in place.
using Leftover = std::optional<uint8_t>;
enum class Part : uint8_t { all, channel_tail, tail, last_row, past_dense_size };
Imitation leaving_out(Part part, Leftover leftover);

/// Data that lies padded is read as dense, or the other way round.
Imitation mislaid(Side side, bool lies_padded, uint8_t fill);
/// The same for data that has its channels first, in place of last, or the other way round.
Imitation channels_moved(Side side);

// fake_quantize.cpp

enum class LevelFlaw : uint8_t {
  zero_before_rounding,
  reciprocal,
  half_quotient,
  returns_level,
  keeps_zero,
  mask_after_clamp,
  mask_strict,
  mask_unrounded
};
/// For a fake quantization; the first three also for a quantization of floats.
Imitation finding_levels(LevelFlaw flaw);

}  // namespace tilesim::diagnosis
