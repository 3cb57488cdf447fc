// Findings about what bytes hold and where they lie.

#include "tests/support/sanitized.h"
#include "tests/support/small_models.h"

namespace tilesim::test {
namespace {

using enum DataType;

/// Four rows of 15 channels in `a`, each with a byte of padding. `code` starts in line 9, and
/// leaves `y` in `b`.
std::string on_rows(std::string_view code, std::string_view y_shape,
                    std::string_view unit = "vector") {
  return fmt::format(
      ".input x, int8, [4, 15]\n.output y, int8, {0}\n.buffer a, 64\n.buffer b, 64\n"
      "load dst=a, src=x, shape=[4, 15]{1}\n{2}{3}store dst=y, src=b, shape={0}",
      y_shape, then("load", unit), code, then(unit, "store"));
}

TEST(UnwrittenBytes, AreFoundWhereTheyAreFirstRead) {
  EXPECT_THAT(
      findings_of(on_rows("vabs dst=b, src=a, shape=[3, 15]", "[4, 15]")),
      one_finding("read of unwritten bytes: bytes 0x70 to 0x7e of the scratchpad, in buffer 'b'",
                  "moving output 'y'", "store"));
  EXPECT_THAT(findings_of(on_rows("vadd dst=b, src=a, src2=b, shape=[4, 15]", "[4, 15]")),
              one_finding("read of unwritten bytes", "(kernel.s:9)"));
  EXPECT_THAT(findings_of(".buffer t, 8, space=memory\n.buffer a, 8\nload dst=a, src=t, shape=[8]"),
              one_finding("read of unwritten bytes: bytes 0x0 to 0x7 of the memory"));
}

TEST(UnwrittenBytes, IncludePartialSumsThatWereNeverStarted) {
  EXPECT_THAT(
      findings_of(on_rows(
          "vreduce sum, dst=b, src=a, shape=[1], window=[15], acc=b + 16, start=false", "[1]")),
      one_finding("read of unwritten bytes: bytes 0x50 to 0x53"));
}

TEST(UnwrittenBytes, IncludeWhatAnotherOperatorLeftInTheSameRoom) {
  const auto with_owner = [](std::string_view owner) {
    return findings_of(fmt::format(
        ".buffer a, 32, address=0, operator=0\n.buffer b, 32, address=0{}\n"
        ".operator first\nvfill dst=a, shape=[32], value=1\n"
        ".operator second\nvfill dst=b, shape=[16], value=2\nvabs dst=b, src=b, shape=[32]",
        owner));
  };
  EXPECT_THAT(with_owner(", operator=1"),
              one_finding("bytes 0x10 to 0x1f of the scratchpad, in buffer 'b'", "left over",
                          "operator 'first'"));
  EXPECT_EQ(with_owner(""), kClean);
}

TEST(Padding, MayBeComputedOnAsLongAsItIsLeftBehind) {
  const std::string whole_lines = "vabs dst=b, src=a, shape=[64]";
  EXPECT_EQ(findings_of(on_rows(whole_lines, "[4, 15]")), kClean);
  EXPECT_THAT(findings_of(on_rows(whole_lines, "[4, 16]")),
              one_finding("padding reaches a result", "in output 'y'", "element [0, 15]",
                          "bytes 0xf to 0xf of the scratchpad, in buffer 'a'",
                          "the padding was read by #3 at word 14 (kernel.s:9)",
                          "the result was stored by #6"));
}

TEST(Padding, IsFoundInATileThatIsReadAsIfItWereDense) {
  EXPECT_THAT(
      findings_of(on_rows("vabs dst=b, src=a, shape=[4, 15], src_strides=[15, 1]", "[4, 15]")),
      one_finding("padding reaches a result", "element [1, 0]"));
}

TEST(Padding, IsFoundInReductionsEvenIfThisRunsBytesDidNotMatter) {
  for (const std::string kind : {"sum", "max", "min"}) {
    const auto over = [&](int channels) {
      return findings_of(on_rows(
          fmt::format("vreduce kind={}, dst=b, src=a, shape=[4], src_strides=[16], window=[{}]",
                      kind, channels),
          "[4]"));
    };
    EXPECT_EQ(over(15), kClean);
    EXPECT_THAT(over(16), one_finding("padding reaches a result")) << kind;
  }
}

TEST(Padding, IsKeptOutByAWeightOfZero) {
  const auto with_last_weight = [](int weight) {
    return findings_of(
        fmt::format(".buffer w, 16\nvfill dst=w, shape=[16], value=0\nvfill dst=w + 15, shape=[1], "
                    "value={}{}{}",
                    weight, then("vector", "matrix"),
                    on_rows("mconv dst=b, src=a, weights=w, shape=[4, 1], src_shape=[4, 16]",
                            "[4, 1]", "matrix")));
  };
  EXPECT_EQ(with_last_weight(0), kClean);
  EXPECT_THAT(with_last_weight(1), one_finding("padding reaches a result"));
}

TEST(Padding, IsGoneOnceItIsOverwrittenOrLeftOutByAMask) {
  EXPECT_EQ(findings_of(on_rows("vabs dst=b, src=a, shape=[64]\n"
                                "vfill dst=b + 15, shape=[4], dst_strides=[16], value=0",
                                "[4, 16]")),
            kClean);
  EXPECT_EQ(
      findings_of(on_rows("vfill dst=b, shape=[16], value=0\nvfill dst=b, shape=[15], value=1\n"
                          "vselect dst=b, mask=b, src=a, src2=b, shape=[16]",
                          "[16]")),
      kClean);
}

TEST(Padding, OfTwoOperandsDoesNotCancel) {
  EXPECT_THAT(findings_of(on_rows("vsub dst=b, src=a, src2=a + 16, shape=[16]", "[16]")),
              one_finding("padding reaches a result"));
}

TEST(Padding, MayNotDecideAFaultAnIndexOrAParameter) {
  const std::string start = ".block p, sign\n.buffer a, 64\nvfill dst=a, shape=[3], value=1\n";
  EXPECT_THAT(findings_of(start + "vdiv dst=a, src=a, src2=a, shape=[4]"),
              one_finding("padding reaches", "this faults: it divides an integer by zero"));
  EXPECT_THAT(findings_of(start + then("vector", "load") +
                          "load.indexed dst=a + 16, src=p, indices=a, shape=[1, 1, 1], entries=4, "
                          "index_type=int32"),
              one_finding("it reaches an index"));
  EXPECT_THAT(findings_of(start + then("vector", "store") + "store dst=p, src=a, shape=[4]" +
                          then("store", "sequencer") + "pload.near p1, r0, 0"),
              one_finding("it reaches a parameter register"));
}

TEST(Padding, LiesBetweenTheElementsOfATensorInMemoryToo) {
  const auto stored_in = [](std::string_view output) {
    return findings_of(
        fmt::format(".input x, int8, [2, 3], strides=[4, 1]\n.output y, int8, {}\n.buffer a, 16\n"
                    "load dst=a, src=x, shape=[7]{}store dst=y, src=a, shape=[7]",
                    output, then("load", "store")));
  };
  EXPECT_EQ(stored_in("[2, 3], strides=[4, 1]"), kClean);
  EXPECT_THAT(stored_in("[7]"), one_finding("element [3]", "in input 'x'"));
}

TEST(StrayAccesses, AreFoundEvenIfTheyLandInTheNextDeclaration) {
  const std::string room =
      ".input x, int8, [64]\n.data after\n.values int8, [1, 2, 3, 4]\n"
      ".buffer a, 32\n.buffer b, 32\nli r1, 4\n";
  EXPECT_THAT(findings_of(room + "vfill dst=a + r1, shape=[32], value=0"),
              one_finding("access outside a declaration: bytes 0x4 to 0x23", "in buffer 'a'",
                          "its bytes 4 to 35, but it has 32", "written by #1"));
  EXPECT_THAT(findings_of(room + "load dst=a, src=r1 + 32, shape=[32]"),
              one_finding("in input 'x'", "its bytes 36 to 67, but it has 64", "read by #1"));
  EXPECT_THAT(findings_of(room + "vfill dst=4096, shape=[1], value=0"),
              one_finding("nothing is declared there"));
  EXPECT_EQ(findings_of(room + "vfill dst=a + r1, shape=[28], value=0"), kClean);
}

TEST(StrayAccesses, AreNotExcusedByAnotherOperatorsLargerBuffer) {
  EXPECT_THAT(
      findings_of(".buffer large, 64, address=0, operator=0\n"
                  ".buffer small, 16, address=0, operator=1\n"
                  ".operator first\nnop\n.operator second\nvfill dst=0, shape=[17], value=0"),
      one_finding("in buffer 'small'"));
}

TEST(StrayAccesses, NeedSomeDeclarationInThatMemory) {
  EXPECT_EQ(findings_of("vfill dst=4096, shape=[1], value=0"), kClean);
}

TEST(StrayAccesses, BeyondMemoryAreFoundAndThenFault) {
  EXPECT_THAT(findings_of(".input x, int8, [64]\nload dst=0, src=0x7fff0000, shape=[64]"),
              AllOf(HasSubstr("nothing is declared there"), HasSubstr("faulted: bad address")));
}

std::string sum_of(int count, int value, std::string_view fields) {
  return findings_of(
      fmt::format(".buffer a, 512\n.buffer sum, 8\nvfill dst=a, shape=[512], value={}\n"
                  "vreduce kind=sum, dst=sum, src=a, shape=[1], window=[{}], dst_type=int32, {}",
                  value, count, fields));
}

TEST(AccumulatorOverflow, BeginsExactlyAtEachEnd) {
  EXPECT_EQ(sum_of(258, 127, "acc_bits=16"), kClean);
  EXPECT_THAT(sum_of(259, 127, "acc_bits=16"),
              one_finding("accumulator overflow", "in buffer 'sum'", "(kernel.s:4)",
                          "32766 + 127 does not fit an accumulator of 16 bits"));
  EXPECT_EQ(sum_of(256, -128, "acc_bits=16"), kClean);
  EXPECT_THAT(sum_of(257, -128, "acc_bits=16"), one_finding("accumulator overflow"));
  EXPECT_EQ(sum_of(259, 127, "acc_bits=16, overflow=saturate"), kClean);
}

TEST(AccumulatorOverflow, IsFoundInProductsWhereverTheLargeTermComesFrom) {
  const auto with = [](int64_t large, std::string_view code) {
    return findings_of(fmt::format(
        "vfill dst=0, shape=[16], value=10\nvfill dst=16, shape=[1], type=int32, value={}{}{}",
        large, then("vector", "matrix"), code));
  };
  const std::string product = "mconv dst=32, src=0, weights=0, shape=[1], src_shape=[2], ";
  for (const std::string& code :
       {product + "bias=16", product + "acc=16, start=false",
        std::string("vmac dst=16, src=0, src2=0, shape=[1], dst_type=int32\n"
                    "vmac dst=16, src=0, src2=0, shape=[1], dst_type=int32")}) {
    EXPECT_EQ(with(INT32_MAX - 200, code), kClean) << code;
    EXPECT_THAT(with(INT32_MAX - 199, code), one_finding("accumulator overflow")) << code;
  }
}

TEST(AccumulatorOverflow, IsMeantInPlainInt32AndWhereTheSettingsSaySaturate) {
  Model plain = model_in(Format::onnx);
  const TensorId x = given(plain, {int32, {2}}, {INT32_MAX, 1});
  plain.node("SUM", {x, plain.int32s({1}, {0})}, {int32, {1}}, ReduceAttributes{.keep_dims = true});
  EXPECT_EQ(values_of(plain.run({}, {.sanitize = true}).outputs.at(0)), Ints{INT32_MIN});

  const Model codes = reduction_model(Format::onnx, "SUM", {}, Ints(100, 100), {100});
  const auto on = [&](const Changes& changes) {
    return findings_of(codes.compile(changes), inputs_of(codes));
  };
  EXPECT_EQ(on({}), kClean);
  EXPECT_THAT(on({"numerics.accumulator_bits=12"}), one_finding("accumulator overflow"));
  EXPECT_EQ(on({"numerics.accumulator_bits=12", "numerics.overflow=saturate"}), kClean);
}

TEST(AccumulatorOverflow, IsLookedForInEveryRunOfABatch) {
  const Model model = reduction_model(Format::onnx, "SUM", {}, {0, 0}, {});
  EXPECT_THAT(findings_of(model.compile({"numerics.accumulator_bits=8"}),
                          {array_of(int8, {3, 2}, {1, 2, 100, 100, 3, 4})}),
              HasSubstr("in run 2 of 3, the sanitizer has 1 finding"));
}

TEST(StrayParameters, NameTheInstructionThatClobberedTheBase) {
  const auto with = [](std::string_view clobber) {
    return findings_of(fmt::format(
        ".input x, int8, [64]\n.block first, abs\n.block second, convert\n.block third, mean\n"
        "li r1, first\n{}\npload.near p1, r1, 0\n"
        "vfill dst=0, shape=[1], value=0\nvabs dst=0, src=0, shape=[1], params=p1",
        clobber));
  };
  EXPECT_EQ(with("nop"), kClean);
  EXPECT_EQ(with("li r1, second"), kClean);  // which has the same fields
  EXPECT_THAT(with("li r1, x"),
              one_finding("parameters from outside their block", "in input 'x'", "r1 holds 0x0",
                          "the base was set by #1 at word 2 (kernel.s:6)", "(kernel.s:7)"));
  EXPECT_THAT(with("addi r1, r1, 4"), one_finding("in block 'first'", "no block starts there"));
  EXPECT_THAT(with("li r1, third"), one_finding("the layout 'mean', but vabs reads 'abs'"));
}

TEST(UnwrittenOutputs, NameTheFirstElement) {
  const auto storing = [](std::string_view shape) {
    return findings_of(
        fmt::format(".output y, int16, [3, 5], operator=0\n.operator fill\n"
                    "vfill dst=0, shape=[3, 5], type=int16, value=1{}store dst=y, src=0, shape={}",
                    then("vector", "store"), shape));
  };
  EXPECT_EQ(storing("[3, 5]"), kClean);
  EXPECT_THAT(storing("[2, 5]"),
              one_finding("output left unwritten: bytes 0x14 to 0x1d of the memory, in output 'y'",
                          "element [2, 0], of operator 'fill'"));
}

TEST(UnwrittenOutputs, AreNotHiddenByAnEarlierTensorInTheSameRoom) {
  EXPECT_THAT(findings_of(".tensor t, int8, [8], address=0, operator=0\n"
                          ".output y, int8, [8], address=0, operator=1\n"
                          ".operator first\nvfill dst=0, shape=[8], value=1" +
                          then("vector", "store") +
                          "store dst=t, src=0, shape=[8]\n"
                          ".operator second\nstore dst=y, src=0, shape=[7]"),
              one_finding("output left unwritten", "element [7]"));
}

}  // namespace
}  // namespace tilesim::test
