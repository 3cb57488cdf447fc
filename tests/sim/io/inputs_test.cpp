#include "sim/io/inputs.h"
#include "isa/base/file.h"
#include "sim/io/npy.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

using enum DataType;
using namespace std::string_literals;

Array parse(const std::string& header, const std::string& data) {
  const std::string file =
      "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
  return parse_npy(bytes_of(file));
}

TEST(Npy, WritesTheBytesThatNumpyDoes) {
  const Bytes file = read_file(source_path("examples/shapes/output_0.npy"));
  EXPECT_EQ(format_npy(array_of(int8, {1, 4}, {-128, 127, -128, -128})), file);
  for (const Dims& shape : {Dims{}, Dims{1}}) {
    EXPECT_EQ(parse_npy(format_npy(array_of(int32, shape, {-5}))), array_of(int32, shape, {-5}));
  }
}

TEST(Npy, ReadsEitherByteOrderAndAxisOrder) {
  EXPECT_EQ(parse("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}",
                  "\0\1\0\4\0\2\0\5\0\3\1\0"s),
            array_of(int16, {2, 3}, {1, 2, 3, 4, 5, 256}));
}

TEST(Npy, RefusalsSayWhatWasFound) {
  const auto refusal = [](const std::string& header) {
    return error_of([&] { parse(header, "abc"); });
  };
  EXPECT_THAT(refusal("{'descr': '<c8', 'fortran_order': False, 'shape': ()}"),
              HasSubstr("its type is '<c8'; accepted: int8"));
  EXPECT_THAT(refusal("{'descr': '|i1', 'fortran_order': False, 'shape': (4,)}"),
              HasSubstr("3 bytes of data, which is not the size of int8[4]"));
  EXPECT_THAT(refusal("{'descr': '|i1', 'shape': (-3,)}"), HasSubstr("its shape is (-3,)"));
  EXPECT_THAT(refusal("{'descr': '|i1'}"), HasSubstr("no 'shape'"));
}

Array zeros(const Dims& shape) { return array_of(int8, shape, Ints(shape.product())); }

TEST(Batch, TheFirstRuleThatFitsReadsTheShape) {
  const auto joined = [](const Dims& wanted, const Dims& given, const Dims& output) {
    Batch batch;
    batch.add({int8, wanted}, zeros(given));
    return batch.joined_shape(output);
  };
  EXPECT_EQ(joined({1, 4}, {1, 4}, {1, 2}), (Dims{1, 2}));
  EXPECT_EQ(joined({1, 4}, {3, 1, 4}, {1, 2}), (Dims{3, 1, 2}));
  EXPECT_EQ(joined({1, 4}, {1, 1, 4}, {1, 2}), (Dims{1, 1, 2}));
  EXPECT_EQ(joined({1, 4}, {3, 4}, {1, 2}), (Dims{3, 2}));
  EXPECT_EQ(joined({1, 4}, {3, 4}, {5, 2}), (Dims{3, 5, 2}));
  EXPECT_EQ(joined({1, 4}, {4}, {1, 2}), (Dims{1, 2}));
  EXPECT_THAT(error_of([&] { joined({2, 4}, {6, 4}, {}); }),
              HasSubstr("found int8[6, 4]; accepted: int8[2, 4]"));
}

TEST(Batch, StackedInputsAgreeAndOthersServeEveryRun) {
  Batch batch;
  batch.add({int8, {2}}, array_of(int8, {3, 2}, {1, 2, 3, 4, 5, 6}));
  batch.add({int8, {1}}, array_of(int8, {1}, {9}));
  EXPECT_EQ(copy_of(batch.inputs_of(2)[0]), (Bytes{5, 6}));
  EXPECT_EQ(copy_of(batch.inputs_of(2)[1]), Bytes{9});
  EXPECT_THAT(error_of([&] { batch.add({int8, {2}}, zeros({4, 2})); }),
              HasSubstr("a batch of 4; accepted: 3"));
  EXPECT_THAT(error_of([&] { batch.add({uint8, {2}}, zeros({2})); }),
              HasSubstr("accepted: uint8[2]"));
}

TEST(Batch, EachRunStartsFromReset) {
  // The kernel gives what the scratchpad and its own output held, and then spoils both.
  const RunResult result = run_text(R"(
    .input x, int8, [1]
    .output y, int8, [1]
    load 16, y, [1]
    signal load, vector
    wait load, vector
    vadd 32, 0, 16, [1]
    vfill 0, 1, [1]
    signal vector, store
    wait vector, store
    store y, 32, [1]
    halt)",
                                    {zeros({3})});
  EXPECT_EQ(values_of(result.outputs.at(0)), Ints(3, 0xA5 - 256));
  EXPECT_EQ(result.report.runs, 3);
}

TEST(Inputs, GoByNameOrElseInOrder) {
  const TemporaryFolder folder;
  const std::string one = folder.write("a=1.npy", as_text(format_npy(zeros({1}))));
  const std::string two = folder.write("two.npy", as_text(format_npy(zeros({2}))));
  const std::vector<std::string> names = {"first", "second"};
  const auto given = read_inputs(Changes{one, "first=" + two}, names);
  EXPECT_EQ(given[0].value().path, two);
  EXPECT_EQ(given[1].value().path, one);
  const auto refusal = [&](const Changes& arguments) {
    return error_of([&] { read_inputs(arguments, names); });
  };
  EXPECT_THAT(refusal({"secnd=" + two}), HasSubstr("did you mean 'second'"));
  EXPECT_THAT(refusal({"first=" + two, "first=" + two}), HasSubstr("given twice"));
  EXPECT_THAT(refusal({two, two, two}), HasSubstr("3 inputs are given; accepted: 2"));
}

}  // namespace
}  // namespace tilesim::test
