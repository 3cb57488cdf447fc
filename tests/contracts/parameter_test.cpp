// What instructions read of their parameter blocks, and how the blocks are reached.

#include "isa/assembly/assembler.h"
#include "isa/program/builder.h"
#include "tests/support/snippet.h"

namespace tilesim::test {
namespace {

TEST(ParameterBlocks, EachInstructionHasFieldsOfItsOwn) {
  const auto fields = [](Opcode opcode) {
    return join(block_layout(definition_of(opcode).block).fields, " ", &BlockField::name);
  };
  EXPECT_EQ(fields(Opcode::vabs), "src_zero multiplier shift dst_zero min max");
  EXPECT_EQ(fields(Opcode::vsign), "src_zero");
  EXPECT_EQ(fields(Opcode::vlookup), "first_index");
  EXPECT_EQ(fields(Opcode::vmean), "src_zero divisor multiplier shift dst_zero min max");
}

TEST(ParameterBlocks, EachFieldMeansWhatItsNameSays) {
  // |q - 5| x 3 / 4 + 10 is 13, 10, 22 and 109.75.
  EXPECT_EQ(integers("int8, [1, 5, 21, -128]", kNone,
                     "abs, src_zero=5, multiplier=3, shift=2, dst_zero=10, min=11, max=100",
                     "vabs y, a, [4], p1", "int8", 4),
            (Ints{13, 11, 22, 100}));
}

/// For each layout, code that reads it through p1.
const std::map<std::string_view, std::string> kReaders = {
    {"convert", "vconvert y, a, [3], p1"},
    {"abs", "vabs y, a, [3], p1"},
    {"sign", "vsign y, a, [3], p1"},
    {"lookup", "vlookup y, a, b, [3], 16, p1"},
    {"binary", "vadd y, a, b, [3], p1"},
    {"scale", "vscale y, a, b, [3], p1, src2_type=int64, src2_strides=[0]"},
    {"mac", "vfill y, 0, [3], int32\n vmac y, a, b, [3], p1, dst_type=int32"},
    {"reduce", "vreduce sum, y, a, [1], [3], p1"},
    {"mean", "vmean y, a, [1], [3], p1"},
    {"matrix", "mconv y, a, b, [1], [3], params=p1"}};

Ints read_through(std::string_view block, std::string_view code) {
  return integers("int8, [4, 0, 8]", "int8, [6, 0, 0, 0, 0, 0, 0, 0, 2, 3]", block, code, "int8",
                  12);
}

TEST(ParameterBlocks, EveryListedFieldChangesSomeResult) {
  const std::map<std::string_view, int> special = {
      {"min", 100}, {"max", -100}, {"first_index", -1}};
  for (const BlockLayout& layout : block_layouts()) {
    const std::string& code = kReaders.at(layout.name);
    const Ints usual = read_through(layout.name, code);
    for (const BlockField& field : layout.fields) {
      const int value = special.contains(field.name) ? special.at(field.name) : 2;
      const std::string block = fmt::format("{}, {}={}", layout.name, field.name, value);
      EXPECT_NE(read_through(block, code), usual) << block;
    }
  }
}

/// Code that loads p1 with `fields`, and fills the rest of it with one byte.
std::string load_with_filler(const Ints& fields, int filler) {
  return fmt::format(".data raw\n.values int32, {}\n.values uint8, {}\npload.near p1, r0, raw\n",
                     bracketed(fields), bracketed(Ints(64, filler)));
}

TEST(ParameterBlocks, SignReadsNeitherFillerNorWhatAnAbsLeftBehind) {
  const auto sign = [](const std::string& before) {
    return integers("int8, [4, 5, 6]", kNone, "abs, src_zero=-9, scale=0.001, dst_zero=40, min=30",
                    before + "vsign y, a, [3], p1", "int8", 3);
  };
  const std::string abs = "vabs y, a, [3], p1\n";
  for (const int filler : {0x00, 0xFF}) {
    EXPECT_EQ(sign(load_with_filler({5}, filler)), (Ints{-1, 0, 1}));
    EXPECT_EQ(sign(abs + load_with_filler({5}, filler)), (Ints{-1, 0, 1}));
  }
  // Loading four bytes leaves the other fields of the Abs in the register.
  EXPECT_EQ(sign(abs + ".block own, sign, src_zero=5\npload.near p1, r0, own, bytes=4\n"),
            (Ints{-1, 0, 1}));
}

TEST(ParameterBlocks, BytesPastAnyBlockHaveNoEffect) {
  for (const BlockLayout& layout : block_layouts()) {
    const std::string& code = kReaders.at(layout.name);
    const Ints fields(layout.defaults.begin(), layout.defaults.end());
    EXPECT_EQ(read_through("sign", load_with_filler(fields, 0xFF) + code),
              read_through(layout.name, code))
        << layout.name;
  }
}

TEST(ParameterBlocks, AModeIgnoresTheFieldsThatItDoesNotUse) {
  EXPECT_EQ(integers("float32, [7]", kNone, "convert, src_zero=3, scale=0.25",
                     "vconvert y, a, [1], p1, src_type=float32", "int8", 1),
            Ints{7});
  EXPECT_EQ(
      integers("int8, [7]", kNone, "convert, scale=0.25, dst_zero=3, max=0",
               "vconvert y, a, [1], p1, dst_type=float32\n vconvert y, y, [1], src_type=float32",
               "int8", 1),
      Ints{7});
  EXPECT_EQ(integers("int8, [7]", kNone, "reduce, scale=0.25, dst_zero=3, max=0",
                     "vreduce sum, sums, a, [1], [1], p1, acc=y, finish=false", "int32", 1),
            Ints{7});
  // `b` is the channel scale 2 / 2^0, and its first byte is also the weight.
  EXPECT_EQ(integers("int8, [7]", "int64, [2]", "matrix, weight_zero=9, scale=0.25",
                     "mconv y, a, b, [1], [1], params=p1, scales=b", "int8", 1),
            Ints{28});
}

struct Loads {
  /// Where each load's block came from.
  Ints addresses;
  /// "near" or "far" for each.
  std::string forms;
};

/// Loads the `wanted` blocks in turn, with r1 as the base. Every block holds its own address.
Loads load_blocks(int64_t base, const Ints& wanted, const Ints& decoys = {}) {
  using enum Opcode;
  constexpr DataType kType = DataType::int32;
  ProgramBuilder builder(machine());
  for (const Ints& addresses : {wanted, decoys}) {
    for (const int64_t at : addresses) {
      builder.add_block(
          "block", ParameterBlock(block_layout("convert")).set("multiplier", 0).set("dst_zero", at),
          Address(at));
    }
  }
  const Dims shape = {std::ssize(wanted)};
  const Tile result = builder.add_tensor(
      {.name = "y", .id = "y", .role = TensorRole::output, .type = {kType, shape}});

  builder.emit(load_immediate(Register{1}, base));
  for (int64_t i = 0; i < shape[0]; ++i) {
    builder.load_parameters(ParamRegister{1}, Address(wanted[i]), 24, {Register{1}, Address(base)},
                            Register{2});
    builder.emit(
        {.opcode = vconvert, .params = ParamRegister{1}, .dst = Address(4 * i), .dst_type = kType});
  }
  builder.emit({.opcode = signal, .from = Unit::vector, .to = Unit::store});
  builder.emit({.opcode = wait, .from = Unit::vector, .to = Unit::store});
  builder.emit(builder.with_default_strides(
      {.opcode = store, .dst = result.address, .shape = {1, 1, shape[0]}, .src_type = kType}));
  builder.emit({.opcode = halt});
  const Program program = std::move(builder).finish();

  std::vector<std::string_view> forms;
  for (std::span rest(program.code); !rest.empty();) {
    const Opcode opcode = decode(rest).opcode;
    if (definition_of(opcode).unit == Unit::params)
      forms.emplace_back(opcode == pload_near ? "near" : "far");
    rest = rest.subspan(encoding_of(opcode).words);
  }
  return {values_of(run_program(program, {}).outputs[0]), join(forms, " ")};
}

TEST(ParameterLoads, ANearLoadAddsItsOffsetToTheBaseAndKeepsIt) {
  const Loads loads = load_blocks(0x1000, {0x1040, 0x1000, 0xFC0}, {0x40, 0});
  EXPECT_EQ(loads.addresses, (Ints{0x1040, 0x1000, 0xFC0}));
  EXPECT_EQ(loads.forms, "near near near");
}

TEST(ParameterLoads, AFarLoadUsesTheWholeAddress) {
  const Loads loads = load_blocks(0x1000, {0x21040}, {0x1040, 0x20040});
  EXPECT_EQ(loads.addresses, Ints{0x21040});
  EXPECT_EQ(loads.forms, "far");
}

TEST(ParameterLoads, TheBaseSurvivesAFarLoad) {
  const Loads loads = load_blocks(0x1000, {0x1040, 0x21000, 0x1080}, {0x21080});
  EXPECT_EQ(loads.addresses, (Ints{0x1040, 0x21000, 0x1080}));
  EXPECT_EQ(loads.forms, "near far near");
}

TEST(ParameterLoads, TheFormChangesExactlyAtTheReach) {
  for (const int64_t offset : {-4097, -4096, 4095, 4096}) {
    const bool near = offset == -4096 || offset == 4095;
    const Loads loads = load_blocks(0x2000, {0x2000 + offset});
    EXPECT_EQ(loads.addresses, Ints{0x2000 + offset});
    EXPECT_EQ(loads.forms, near ? "near" : "far") << offset;
    EXPECT_THAT(error_of([&] { assemble(fmt::format("pload.near p1, r1, {}", offset)); }),
                HasSubstr(near ? "nothing was thrown" : "params.near_reach is 4096"));
  }
}

}  // namespace
}  // namespace tilesim::test
