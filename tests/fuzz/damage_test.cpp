// A short, seeded stand-in for scripts/fuzz.

#include "isa/assembly/assembler.h"
#include "isa/program/program_file.h"
#include "tests/support/common.h"
#include "tests/support/ethosu_stream.h"
#include "tests/support/fuzz_targets.h"

namespace tilesim::test {
namespace {

std::string damaged(std::string file, Random& random) {
  const auto place = [&] { return random.between(0, std::ssize(file) - 1); };
  if (random.between(0, 9) == 0) return file.substr(0, place());
  for (int64_t left = random.between(1, 4); left > 0; --left) {
    file[place()] = random.between(0, 1) == 0 ? file[place()] : static_cast<char>(place());
  }
  return file;
}

TEST(Damage, EndsInARefusalAFaultOrAResult) {
  const auto file = [](const char* path) { return read_text(source_path(path)); };
  const std::string kernel = file("examples/kernels/conv.s");
  const std::string by_vela = file("tests/fixtures/ethosu/mixed_u55.tflite");
  const size_t start = by_vela.find("COP1");
  const std::string payload =
      by_vela.substr(start, load_as<uint32_t>(&bytes_of(by_vela)[start - 4]));
  const std::string header = R"({"weight":{"dtype":"BF16","shape":[2,3],"data_offsets":[0,12]}})";
  const std::string tensors =
      std::string(as_text(bytes_of(Ints{std::ssize(header)}))) + header + "twelve bytes";
  for (const auto& [target, whole] : std::vector<std::pair<std::string, std::string>>{
           {"assembly", kernel},
           {"assembly", file("examples/kernels/residual.s")},
           {"assembly", file("examples/kernels/softmax.s")},
           {"program", file("tests/fixtures/format1/shapes.tsp")},
           {"npy", file("examples/shapes/output_0.npy")},
           {"settings", file("examples/small.toml")},
           {"tflite", file("examples/shapes/model.tflite")},
           {"onnx", file("examples/tutorial/abs.onnx")},
           {"program", std::string(as_text(save_program(assemble(kernel))))},
           {"workload", file("examples/llm/config.json")},
           {"workload", file("examples/llm/layers.csv")},
           {"safetensors", tensors},
           {"rows", file("tests/fixtures/ethosu/mixed_u55.xml")},
           {"lists", "1,2,8..32:8,64KiB..1MiB:x2"},
           {"lists", "R:0:64:4096:100:8"},
           {"labels", "file,class\ncat.jpg,3\ndog.jpg,12\n"},
           {"measurements", "model,cycles,setting\na.onnx,120,vector.lanes=8\n"},
           {"baseline", file("tests/fixtures/format1/baseline.json")},
           {"case", file("tests/fixtures/format1/case.json")},
           {"payload", payload},
           {"vela", file("tests/fixtures/ethosu/unsigned_u65_apart.tflite")},
           {"vela", file("tests/fixtures/ethosu/unsigned_u55.npz")},
           {"weights", std::string(as_text(ethosu::encode_weights(std::vector<int16_t>(40, -77))))},
           {"words", std::string(as_text(bytes_of(assemble(kernel).code)))}}) {
    SCOPED_TRACE(target);
    EXPECT_EQ(feed(target, bytes_of(whole)), Outcome::accepted);
    Random random(1);
    int stopped = 0;
    for (int i = 0; i < 200; ++i) {
      stopped += feed(target, bytes_of(damaged(whole, random))) != Outcome::accepted;
    }
    EXPECT_GT(stopped, 10);
  }
}

}  // namespace
}  // namespace tilesim::test
