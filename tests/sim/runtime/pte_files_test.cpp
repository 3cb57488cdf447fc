// The files that ExecuTorch writes, from the loader to the outputs.

#include <numeric>

#include "pte_generated.h"
#include "sim/io/npy.h"
#include "tests/support/ethosu_files.h"

namespace tilesim::test::compiled {
namespace {

std::vector<float> floats_of(const Array& array) {
  std::vector<float> values(array.shape.product());
  for (size_t i = 0; i < values.size(); ++i) values[i] = load_as<float>(&array.data[i * 4]);
  return values;
}

TEST(PteFiles, AgreeWithTheirQuantizedPytorchFormsWithinAStep) {
  for (const std::string name : {"channels_last", "two_delegates"}) {
    const std::vector<float> wanted = floats_of(parse_npy(fixture(name + "_output.npy")));
    // They were calibrated on this very input, so the answers span all the codes.
    const auto [low, high] = std::ranges::minmax(wanted);
    const Session session =
        load(fixture(name + ".pte"), {}, {parse_npy(fixture(name + "_input.npy"))});
    EXPECT_THAT(floats_of(session.run().outputs[0]),
                ::testing::Pointwise(::testing::FloatNear((high - low) / 250), wanted));
    EXPECT_EQ(npu_calls(session)[0]->regions[1].port,
              name == "channels_last" ? Port::axi1 : Port::axi0);
  }
  EXPECT_EQ(npu_calls(load(fixture("two_delegates.pte"))).size(), 2);
}

TEST(PteFiles, WhatIsNotSupportedIsRefusedByName) {
  const Bytes file = fixture("two_delegates.pte");
  EXPECT_THAT(
      error_of([&] {
        load(replaced(replaced(file, "EthosUBackend", "Vulkan"), "permute_copy", "squares")).run();
      }),
      AllOf(HasSubstr("VulkanBackend at 'instruction"),
            HasSubstr("aten::squares_copy at 'instruction")));
  EXPECT_THAT(refusal(replaced(file, "weight_data", "height")),
              HasSubstr("the block 'height_data' at offset 0x"));
  EXPECT_THAT(refusal(replaced(file, "vela_bin_stream", "X")),
              HasSubstr("does not start with vela_bin_stream"));
}

/// Writes a file whose delegate copies its 8 bytes by DMA. It has the early form of the blocks.
class PteFile {
 public:
  static constexpr int8_t kInt8 = 1;
  static constexpr int8_t kFloat = 6;

  int32_t tensor(int8_t type, const std::vector<int32_t>& sizes, uint32_t offset) {
    Bytes order(sizes.size());
    std::iota(order.begin(), order.end(), 0);
    const auto place = pte::CreateAllocation(out_, 1, offset);
    return value(pte::Content::Tensor,
                 pte::CreateTensorDirect(out_, type, &sizes, &order, 0, place));
  }
  int32_t integer(int64_t number) { return value(pte::Content::Int, pte::CreateInt(out_, number)); }
  int32_t real(double number) {
    return value(pte::Content::Double, pte::CreateDouble(out_, number));
  }

  void kernel(const char* name, const std::vector<int32_t>& arguments) {
    const auto call =
        pte::CreateKernelCallDirect(out_, static_cast<int>(operators_.size()), &arguments);
    operators_.push_back(pte::CreateOperatorDirect(out_, name));
    instructions_.push_back(pte::CreateInstruction(out_, pte::Action::KernelCall, call.Union()));
  }
  void delegate(const std::vector<int32_t>& arguments) {
    const auto call = pte::CreateDelegateCallDirect(out_, 0, &arguments);
    instructions_.push_back(pte::CreateInstruction(out_, pte::Action::DelegateCall, call.Union()));
  }

  /// The shapes are those that the stream has.
  Bytes finish(int32_t input, const std::vector<int32_t>& outputs, const Words& from,
               const Words& to) {
    Bytes data;
    const auto block = [&](std::string_view name, ByteView bytes) {
      const size_t start = data.size();
      data.resize(start + 32 + round_up(std::ssize(bytes), 16));
      std::ranges::copy(name, &data[start]);
      store_as(&data[start + 16], static_cast<uint32_t>(bytes.size()));
      std::ranges::copy(bytes, data.data() + start + 32);
    };
    block("vela_bin_stream", {});
    block("cmd_data", cop1(StreamWriter().copy({1, 0, 16}, 1, 16).words()));
    block("scratch_data", Bytes(32));
    block("inputs", bytes_of(Words{1, from[0], from[1], from[2], from[3], 1, 0, 1}));
    block("outputs", bytes_of(Words{1, to[0], to[1], to[2], to[3], 1, 16, 1}));
    block("vela_end_stream", {});

    const std::vector inputs{input};
    const std::vector chains{pte::CreateChainDirect(out_, &instructions_)};
    const std::vector delegates{
        pte::CreateDelegateDirect(out_, "ArmBackend", pte::CreateDataReference(out_))};
    const std::vector methods{pte::CreateMethodDirect(out_, "forward", &values_, &inputs, &outputs,
                                                      &chains, &operators_, &delegates)};
    const std::vector buffers{pte::CreateBufferDirect(out_, &data)};
    pte::FinishProgramBuffer(out_, pte::CreateProgramDirect(out_, &methods, nullptr, &buffers));
    return copy_of({out_.GetBufferPointer(), out_.GetSize()});
  }

 private:
  template <class Table>
  int32_t value(pte::Content kind, flatbuffers::Offset<Table> content) {
    values_.push_back(pte::CreateValue(out_, kind, content.Union()));
    return static_cast<int32_t>(values_.size()) - 1;
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<flatbuffers::Offset<pte::Value>> values_;
  std::vector<flatbuffers::Offset<pte::Operator>> operators_;
  std::vector<flatbuffers::Offset<pte::Instruction>> instructions_;
};

TEST(PteFiles, QuantizingMultipliesRoundsToEvenAndKeepsToItsLimits) {
  const auto quantized = [](double scale, const std::vector<float>& values) {
    PteFile file;
    const int32_t x = file.tensor(PteFile::kFloat, {8}, 0);
    const int32_t codes = file.tensor(PteFile::kInt8, {8}, 32);
    const int32_t y = file.tensor(PteFile::kInt8, {8}, 48);
    file.kernel("quantized_decomposed::quantize_per_tensor",
                {x, file.real(scale), file.integer(1), file.integer(-127), file.integer(100),
                 file.integer(1), codes, codes});
    file.delegate({codes, y});
    const Array input{DataType::float32, {8}, copy_of(bytes_of(values))};
    return values_of(
        load(file.finish(x, {y}, {8, 0, 0, 0}, {8, 0, 0, 0}), {}, {input}).run().outputs[0]);
  };
  EXPECT_THAT(quantized(2, {1, 3, 5, -1, -3, 1e30, -1e30, 2.5}),
              ElementsAre(1, 3, 3, 1, -1, 100, -127, 2));
  // The reciprocal of 7 is rounded up, so 45.5 comes to more than 6.5.
  EXPECT_EQ(quantized(7, {45.5, 0, 0, 0, 0, 0, 0, 0})[0], 8);
}

TEST(PteFiles, EarlyVersionsPutChannelsLastAndAViewSharesItsPlace) {
  PteFile file;
  const int32_t x = file.tensor(PteFile::kInt8, {8}, 0);
  const int32_t image = file.tensor(PteFile::kInt8, {1, 2, 1, 4}, 0);
  const int32_t flat = file.tensor(PteFile::kInt8, {8}, 16);
  const int32_t again = file.tensor(PteFile::kInt8, {1, 2, 1, 4}, 32);
  file.delegate({image, flat});
  const Array input = array_of(DataType::int8, {8}, {0, 1, 2, 3, 4, 5, 6, 7});
  PteFile back;
  const int32_t pixels = back.tensor(PteFile::kInt8, {8}, 0);
  back.delegate({pixels, back.tensor(PteFile::kInt8, {1, 2, 1, 4}, 16)});
  file.kernel("aten::view_copy", {flat, again});

  const Session session = load(file.finish(x, {again}, {1, 1, 4, 2}, {1, 1, 1, 8}), {}, {input});
  EXPECT_THAT(values_of(session.run().outputs[0]), ElementsAre(0, 4, 1, 5, 2, 6, 3, 7));
  // Its input is an output too, so the stream gets a copy.
  const Session reverse =
      load(back.finish(pixels, {1, pixels}, {1, 1, 1, 8}, {1, 1, 4, 2}), {}, {input});
  EXPECT_THAT(calls_of(reverse), ElementsAre(HasSubstr("COPY"), "NPU", HasSubstr("LAYOUT")));
  EXPECT_THAT(values_of(reverse.run().outputs[0]), ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
}

}  // namespace
}  // namespace tilesim::test::compiled
