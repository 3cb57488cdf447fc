// Golden vectors, read as docs/design/vectors.md tells a test bench to.

#include <nlohmann/json.hpp>
#include <sstream>

#include "isa/program/program_file.h"
#include "tests/support/command.h"

namespace tilesim::test {
namespace {

using Json = nlohmann::json;

Bytes bytes_in(std::string digits) {
  std::erase(digits, '\n');
  Bytes bytes;
  for (size_t at = 0; at < digits.size(); at += 2) {
    bytes.push_back(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

/// The address of each byte of a tile's data.
Ints addresses_of(const Json& tile) {
  Ints addresses = {tile["address"].get<int64_t>()};
  Ints shape = tile["shape"];
  Ints strides = tile["strides"];
  shape.push_back(tile["element_bytes"]);
  strides.push_back(1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Ints finer;
    for (const int64_t outer : addresses) {
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(outer + i * strides[axis]);
    }
    addresses = finer;
  }
  return addresses;
}

class Vectors : public Command {
 protected:
  void read_records() {
    records_.clear();
    std::istringstream lines(file("v/instructions.jsonl"));
    for (std::string line; std::getline(lines, line);) records_.push_back(Json::parse(line));
    header_ = records_.at(0);
    records_.erase(records_.begin());
  }

  /// Applies the writes in the order of the file, and checks each read in its start cycle.
  void expect_replay_to_give_the_last_image() {
    read_records();
    std::map<std::string, Bytes> spaces = {
        {"memory", bytes_in(file("v/memory_before.hex"))},
        {"scratchpad", Bytes(header_["scratchpad_bytes"].get<size_t>(),
                             header_["scratchpad_fill"].get<uint8_t>())}};
    std::multimap<int64_t, const Json*> reads;
    for (const Json& record : records_) {
      for (const Json& tile : record["reads"]) reads.emplace(record["start"], &tile);
    }
    for (const Json& record : records_) {
      for (; !reads.empty() && reads.begin()->first < record["end"]; reads.erase(reads.begin())) {
        const Json& tile = *reads.begin()->second;
        const Bytes& space = spaces.at(tile["space"]);
        Bytes found;
        for (const int64_t address : addresses_of(tile)) found.push_back(space.at(address));
        ASSERT_TRUE(found == bytes_in(tile["data"])) << "in cycle " << reads.begin()->first;
      }
      for (const Json& tile : record["writes"]) {
        Bytes& space = spaces.at(tile["space"]);
        const Bytes data = bytes_in(tile["data"]);
        const Ints addresses = addresses_of(tile);
        ASSERT_EQ(data.size(), addresses.size());
        for (size_t i = 0; i < data.size(); ++i) space.at(addresses[i]) = data[i];
      }
    }
    EXPECT_TRUE(spaces["memory"] == bytes_in(file("v/memory_after.hex")));
    EXPECT_TRUE(file("v/memory_before.hex") != file("v/memory_after.hex"));
  }

  Json header_;
  std::vector<Json> records_;
};

TEST_F(Vectors, ReplayingTheWritesOnTheFirstImageGivesTheLast) {
  for (const std::string program :
       {R"("$E/shapes/model.tflite" --set scratchpad.size=4KiB)", R"("$E/kernels/matmul.s")"}) {
    ASSERT_EQ(tilesim("run " + program + " --vectors v --json -"), 0) << err_;
    expect_replay_to_give_the_last_image();
    EXPECT_EQ(header_["schema"], 1);
    EXPECT_EQ(records_.size(), Json::parse(out_)["instructions"]);
    EXPECT_EQ(records_.back()["end"], Json::parse(out_)["cycles"]);
  }
}

TEST_F(Vectors, ReplayAlsoHoldsForARaceAndAnIndexedLoad) {
  work_.write("k.s", R"(.input x, int8, [4, 1, 8]
.output y, int8, [16]
.data ids
  .values int32, [3, 1]
  load dst=64, src=ids, shape=[2], type=int32
  load.indexed dst=0, src=x, indices=64, shape=[2, 1, 8], entries=4, index_type=int32,
               dst_strides=[8, 0, 1]
  vfill dst=0, shape=[16], value=7       # issued later, and lands earlier
  signal from=load, to=store
  wait from=load, to=store
  store dst=y, src=0, shape=[16]
  halt)");
  ASSERT_EQ(tilesim("run k.s --vectors v --no-sanitize"), 0) << err_;
  expect_replay_to_give_the_last_image();
  EXPECT_EQ(records_[0]["mnemonic"], "vfill");
  const Json& reads = records_[2]["reads"];
  ASSERT_EQ(reads.size(), 3);
  EXPECT_EQ((Ints{reads[0]["address"], reads[1]["address"], reads[2]["address"]}),
            (Ints{24, 8, 64}));
}

TEST_F(Vectors, RecordsHaveTheRegistersThatAreSetAndTheBlockThatIsRead) {
  ASSERT_EQ(tilesim(R"(run "$E/kernels/abs.s" --vectors v)"), 0) << err_;
  read_records();
  const std::string block = "05000000000000401f0000000000000000000080ffffff7f";
  EXPECT_EQ(records_[0]["sets"], Json({{"r1", 512}}));
  EXPECT_EQ(records_[1]["sets"], Json({{"p1", block}}));
  EXPECT_EQ(records_[5]["params"], block);
  EXPECT_EQ(records_[5]["line"], 15);
}

TEST_F(Vectors, MasksLeaveOutPaddingUnwrittenBytesAndWhatComesFromThem) {
  work_.write("k.s", R"(.input x, int8, [2, 3], strides=[4, 1]
.output y, int8, [2, 3], strides=[4, 1], address=8
  load dst=0, src=x, shape=[2, 3], src_strides=[4, 1], dst_strides=[4, 1]
  signal from=load, to=vector
  wait from=load, to=vector
  vabs dst=16, src=0, shape=[7]
  signal from=vector, to=store
  wait from=vector, to=store
  store dst=y, src=16, shape=[6]
  halt)");
  ASSERT_EQ(tilesim("run k.s --vectors v --no-sanitize"), 0) << err_;
  const auto mask = [&](std::string_view digits) {
    Bytes bytes = bytes_in(std::string(digits));
    bytes.resize(64);
    return bytes;
  };
  EXPECT_EQ(bytes_in(file("v/memory_before_mask.hex")), mask("ffffff00ffffff00"));
  EXPECT_EQ(bytes_in(file("v/memory_after_mask.hex")), mask("ffffff00ffffff00ffffff00ffff"));
  read_records();
  EXPECT_FALSE(records_[0]["writes"][0].contains("mask"));
  EXPECT_EQ(records_[3]["reads"][0]["mask"], "ffffff00ffffff");
  EXPECT_EQ(records_[3]["writes"][0]["mask"], "ffffff00ffffff");
}

TEST_F(Vectors, IcarusVerilogLoadsTheImages) {
  ASSERT_EQ(tilesim(R"(compile "$E/shapes/model.tflite" -o m.tsp)"), 0);
  ASSERT_EQ(tilesim(R"(run m.tsp -i "$E/shapes/input_0.npy" --vectors v)"), 0) << err_;
  read_records();
  const Program program = load_program(copy_of(bytes_of(file("m.tsp"))));
  const TensorDecl& output = *program.tensors_with(TensorRole::output).at(0);
  const std::string line = fmt::format(
      "cd '{}' && iverilog -Wall -o ../bench -Pimages.CODE_WORDS={} -Pimages.MEMORY_BYTES={} '{}' "
      ">../printed 2>&1 && vvp ../bench >>../printed 2>&1",
      work_.path("v"), header_["code_words"].get<int>(), header_["memory_bytes"].get<int>(),
      source_path("examples/vectors/images.v"));
  ASSERT_EQ(std::system(line.c_str()), 0) << file("printed");

  // Only the output is stored, and TFLite's answer ends its file.
  std::string expected = fmt::format("first word {:08x}, last word {:08x}\n", program.code.front(),
                                     program.code.back());
  const std::string answer = expected_output();
  for (int64_t i = 0; i < output.type.bytes(); ++i) {
    expected += fmt::format("{:08x}: {:02x}\n", output.address.value + i,
                            static_cast<uint8_t>(answer[answer.size() - output.type.bytes() + i]));
  }
  EXPECT_EQ(file("printed"), expected);
}

}  // namespace
}  // namespace tilesim::test
