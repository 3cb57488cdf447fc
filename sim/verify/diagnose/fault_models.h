#pragma once

// A fault model gives the results of an implementation with a mistake in it. Most alter a node and
// run it again, so they serve every operator. Each throws an InputError where it does not apply.

#include <functional>

#include "sim/verify/diagnose/isolated_node.h"

namespace tilesim::diagnosis {

using FaultModel = std::function<Results(IsolatedNode)>;

enum class Side : uint8_t { input, output };

FaultModel altered(std::function<void(IsolatedNode&)> alter);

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
void misread(IsolatedNode& node, size_t input, CodeRule rule);
FaultModel reading(size_t input, CodeRule rule);

/// `rule` gives the code that is stored for each centred, unsaturated result. A fused activation
/// applies before it, or else to the codes after it.
FaultModel writing(CodeRule rule, bool activates_first = true);

/// For operators that only scale at their end: `rule` changes each result just before that.
struct Unscaled {
  int64_t value;
  int64_t terms;
  const TensorType& input;
  const TensorType& output;
};
/// A rule may see to one side's zero point itself.
FaultModel before_scaling(int64_t (*rule)(Unscaled), std::optional<Side> own_zero = {});

/// `rule` gives the factor that is applied in place of the right one.
FaultModel scaling(double (*rule)(double));

void use_raw_codes(IsolatedNode& node);
/// Every channel gets the scale and the zero point of the first.
void use_first_channel(IsolatedNode& node);
Results sign_with_zero_positive(IsolatedNode node);
Results sign_rescaled(IsolatedNode node);

// windows.cpp: reductions, pools and convolutions

enum class Zero : uint8_t { real, code };
/// A maximum or minimum that has this as one more term.
FaultModel starting_at(Zero zero);
/// The image's border holds this, and counts as data.
FaultModel border_of(Zero zero);
/// Each row that is reduced gains padding of this byte, which a mean may also count.
FaultModel reducing_padding(uint8_t fill);
/// Reduces blocks of `size` terms into the output's type, and then those with `outer`. With no
/// `outer`, the last block is the result.
FaultModel in_blocks(int64_t size, std::initializer_list<OpKind> kinds,
                     std::optional<OpKind> outer);
void reduce_neighbours(IsolatedNode& node);
void skip_nan(IsolatedNode& node);

// layouts.cpp

/// What lies where nothing was written: a byte, or with none the input, for work done in place.
using Leftover = std::optional<uint8_t>;
enum class Part : uint8_t { all, channel_tail, tail, last_row, past_dense_size };
FaultModel leaving_out(Part part, Leftover leftover);

/// Data that lies padded is read as dense, or the other way round.
FaultModel mislaid(Side side, bool lies_padded, uint8_t fill);
/// The same for data that has its channels first, in place of last, or the other way round.
FaultModel channels_moved(Side side);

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
FaultModel finding_levels(LevelFlaw flaw);

}  // namespace tilesim::diagnosis
