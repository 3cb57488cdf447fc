// The instruction set. The encoder, the decoder, the assembler, the disassembler and the manual
// all read this table.
//
// Stored programs depend on it: never change an opcode, or the order or width of a row's fields.
// A narrow field whose 0 means the old behaviour may be appended, if the spare bits hold it.

#include "isa/encoding/table.h"

#include "isa/encoding/extensions.h"

namespace tilesim {
namespace {

using Fields = std::vector<const Field*>;

std::vector<Row> make_table() {
  using namespace field;  // NOLINT(google-build-using-namespace): the rows read as in the manual
  using O = Opcode;
  constexpr Unit kSequencer = Unit::sequencer;
  constexpr Unit kVector = Unit::vector;

  const Fields transfer = {&dst, &src, &shape, &type, &dst_strides, &src_strides};
  const Fields unary = {&dst,      &src,   &shape,       &params,     &dst_type,
                        &src_type, &round, &dst_strides, &src_strides};
  const Fields plain = {&dst, &src, &shape, &dst_type, &src_type, &dst_strides, &src_strides};
  const Fields binary = {&dst,      &src,       &src2,  &shape,       &params,      &dst_type,
                         &src_type, &src2_type, &round, &dst_strides, &src_strides, &src2_strides};
  const Fields mean = {&dst,      &src,    &shape,       &window,      &params,         &dst_type,
                       &src_type, &round,  &dst_strides, &src_strides, &window_strides, &acc,
                       &start,    &finish, &acc_bits,    &overflow};
  Fields reduce = mean;
  reduce.insert(reduce.begin(), &kind);
  const Fields matrix = {&dst,
                         &src,
                         &weights,
                         &shape,
                         &src_shape,
                         &window,
                         &step,
                         &dilation,
                         &pad,
                         &params,
                         &dst_type,
                         &src_type,
                         &weight_type,
                         &round,
                         &dst_strides,
                         &src_strides,
                         &weight_strides,
                         &add_bias,
                         &bias,
                         &bias_type,
                         &per_channel,
                         &scales,
                         &acc,
                         &start,
                         &finish,
                         &acc_bits,
                         &overflow};

  // clang-format off
  return {
    {O::nop, "nop", kSequencer, {}, 0, "", nullptr, "Does nothing."},
    {O::halt, "halt", kSequencer, {}, 0, "", nullptr, "Waits until every unit is idle, then ends the run."},
    {O::li, "li", kSequencer, {&rd, &imm}, 2, "", nullptr, "`rd = imm`"},
    {O::addi, "addi", kSequencer, {&rd, &rs, &imm}, 3, "", nullptr, "`rd = rs + imm`"},
    {O::add, "add", kSequencer, {&rd, &rs, &rt}, 3, "", nullptr, "`rd = rs + rt`"},
    {O::sub, "sub", kSequencer, {&rd, &rs, &rt}, 3, "", nullptr, "`rd = rs - rt`"},
    {O::mul, "mul", kSequencer, {&rd, &rs, &rt}, 3, "", nullptr, "`rd = rs * rt`"},
    {O::jump, "jump", kSequencer, {&target}, 1, "", nullptr, "Goes to `target`."},
    {O::beq, "beq", kSequencer, {&rs, &rt, &target}, 3, "", nullptr, "Goes to `target` if `rs == rt`."},
    {O::bne, "bne", kSequencer, {&rs, &rt, &target}, 3, "", nullptr, "Goes to `target` if `rs != rt`."},
    {O::blt, "blt", kSequencer, {&rs, &rt, &target}, 3, "", nullptr, "Goes to `target` if `rs < rt`, as signed numbers."},
    {O::loop, "loop", kSequencer, {&rd, &target}, 2, "", nullptr, "Subtracts 1 from `rd`, and goes to `target` unless that leaves 0."},

    {O::signal, "signal", kSequencer, {&from, &to, &flag}, 2, "", nullptr,
     "Joins queue `from`. Adds 1 to the counter once everything before it in that queue has ended."},
    {O::wait, "wait", kSequencer, {&from, &to, &flag}, 2, "", nullptr,
     "Joins queue `to`, and holds it up until it can take 1 from the counter."},
    {O::pload_near, "pload.near", Unit::params, {&pd, &rs, &offset, &bytes}, 3, "", nullptr,
     "Loads a parameter block from memory at `rs + offset`."},
    {O::pload_far, "pload.far", Unit::params, {&pd, &rs, &bytes}, 2, "", nullptr,
     "Loads a parameter block from memory at the whole address in `rs`."},

    {O::load, "load", Unit::load, transfer, 3, "", &kTransfer, "Copies a tile from memory to the scratchpad."},
    {O::store, "store", Unit::store, transfer, 3, "", &kTransfer, "Copies a tile from the scratchpad to memory."},
    {O::load_indexed, "load.indexed", Unit::load, {&dst, &src, &indices, &shape, &entries, &type, &index_type, &dst_strides, &src_strides, &index_strides}, 5, "", &kIndexedLoad,
     "`dst[i, j, k] = src[indices[i], j, k]`, from a table in memory whose first axis has `entries` steps. An index outside 0 to `entries` - 1 faults. It starts once the loads before it have ended."},

    {O::mconv, "mconv", Unit::matrix, matrix, 5, "matrix", &kMatrix,
     "Convolution, or with a 1 x 1 window a matrix product: `dst[y, x, k] = output(bias[k] + sum((src - src_zero) * (weights[k] - weight_zero)))` over the window's rows, columns and channels, in that order. Taps outside `src_shape` add nothing. Takes integers of 8 and 16 bits, or floats."},
    {O::mdepthwise, "mdepthwise", Unit::matrix, matrix, 5, "matrix", &kMatrix,
     "As `mconv`, but with m times as many output channels as input channels, output channel k reads only input channel k / m. Needs `matrix.depthwise`."},

    {O::vfill, "vfill", kVector, {&dst, &value, &shape, &dst_type, &dst_strides}, 3, "", &kFill, "`dst = value`"},
    {O::vconvert, "vconvert", kVector, unary, 3, "convert", &kConvert,
     "Between integers, `dst = output(src - src_zero)`. From a float, `dst = clamp(round(src) + dst_zero)`, and NaN gives the lowest result. To a float, `dst = src - src_zero`. The multiplier and shift apply only between integers."},
    {O::vabs, "vabs", kVector, unary, 3, "abs", &kAbs, "`dst = output(abs(src - src_zero))`"},
    {O::vclz, "vclz", kVector, plain, 3, "", &kClz,
     "Counts the zeros above the highest set bit of `src`, in the width of `src_type`. Integers only."},
    {O::vlookup, "vlookup", kVector, {&dst, &src, &table, &shape, &entries, &params, &dst_type, &src_type, &dst_strides, &src_strides}, 4, "lookup", &kLookup,
     "`dst = table[src - first_index]`. An index outside the table faults."},

    {O::vsign, "vsign", kVector, {&dst, &src, &shape, &params, &dst_type, &src_type, &dst_strides, &src_strides}, 3, "sign", &kSign,
     "`dst` = -1, 0 or 1 as `src` is below, at or above `src_zero`. The result has no scale and no zero point. `dst_type` is signed. Either float zero gives +0, and NaN stays NaN."},
    {O::vround, "vround", kVector, {&dst, &src, &shape, &dst_type, &src_type, &round, &dst_strides, &src_strides}, 3, "", &kRound,
     "`dst = round(src)`, a whole number. A result of zero keeps the sign of `src`. Floats only."},
    {O::vsqrt, "vsqrt", kVector, plain, 3, "", &kSqrt, "The square root, correctly rounded to float32. Floats only."},
    {O::vexp, "vexp", kVector, plain, 3, "", &kExp, "`dst = e^src`, worked out in double precision and rounded. Floats only."},
    {O::vlog, "vlog", kVector, plain, 3, "", &kLog, "The natural logarithm, worked out in double precision and rounded. Floats only."},
    {O::vadd, "vadd", kVector, binary, 4, "binary", &kAdd, "`dst = output(a + b)`"},
    {O::vsub, "vsub", kVector, binary, 4, "binary", &kSub, "`dst = output(a - b)`"},
    {O::vmul, "vmul", kVector, binary, 4, "binary", &kMul, "`dst = output(a * b)`"},
    {O::vdiv, "vdiv", kVector, binary, 4, "binary", &kDiv, "`dst = output(round(a / b))`. An integer `b` of 0 faults."},
    {O::vmax, "vmax", kVector, binary, 4, "binary", &kMax, "`dst = output(max(a, b))`"},
    {O::vmin, "vmin", kVector, binary, 4, "binary", &kMin, "`dst = output(min(a, b))`"},
    {O::vshl, "vshl", kVector, binary, 4, "binary", &kShl, "`dst = output(a * 2^b)`. Integers only; a negative `b` faults."},
    {O::vshr, "vshr", kVector, binary, 4, "binary", &kShr, "`dst = output(round(a / 2^b))`. Integers only; a negative `b` faults."},
    {O::vscale, "vscale", kVector, binary, 4, "scale", &kScale,
     "`dst = output(src)`, with each element's multiplier and shift from a channel scale in `src2`, whose type is int64. Integers only."},
    {O::vmac, "vmac", kVector, {&dst, &src, &src2, &shape, &params, &dst_type, &src_type, &src2_type, &dst_strides, &src_strides, &src2_strides, &acc_bits, &overflow}, 4, "mac", &kMac,
     "`dst += (src - src_zero) * (src2 - src2_zero)`, where `dst` has the accumulator's type. Integers only."},

    {O::vcompare, "vcompare", kVector, {&test, &dst, &src, &src2, &shape, &src_type, &src2_type, &dst_strides, &src_strides, &src2_strides}, 5, "", &kCompare,
     "Writes a bool for each pair: whether `src` and `src2` pass the test. They are both integers or both floats. With NaN only `ne` holds, and the two zeros are equal."},
    {O::vselect, "vselect", kVector, {&dst, &src, &src2, &mask, &shape, &type, &dst_strides, &src_strides, &src2_strides, &mask_strides}, 5, "", &kSelect,
     "`dst` gets the bits of `src` where `mask` is not zero, and those of `src2` elsewhere."},
    {O::vreduce, "vreduce", kVector, reduce, 5, "reduce", &kReduce,
     "`dst = output(sum, max or min of (src - src_zero))` over the window that starts at each element of `src`, row by row."},
    {O::vmean, "vmean", kVector, mean, 4, "mean", &kMean,
     "As a `vreduce` sum, with the division by `divisor` made exactly inside the output stage's last rounding. Integers only."},
  };
  // clang-format on
}

}  // namespace

std::span<const Row> instruction_table() {
  static const std::vector<Row> table = with_extensions(make_table());
  return table;
}

const Row* find_row(uint8_t opcode) {
  static const auto by_opcode = [] {
    std::array<const Row*, 256> rows{};
    for (const Row& row : instruction_table()) rows.at(static_cast<size_t>(row.opcode)) = &row;
    return rows;
  }();
  return by_opcode.at(opcode);
}

const Row& row_of(Opcode opcode) {
  if (const Row* row = find_row(static_cast<uint8_t>(opcode))) return *row;
  throw InputError("no instruction has the opcode {:#04x}", static_cast<int>(opcode));
}

Unit unit_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::signal) return instruction.from;
  if (instruction.opcode == Opcode::wait) return instruction.to;
  return row_of(instruction.opcode).unit;
}

}  // namespace tilesim
