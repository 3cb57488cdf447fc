// The files that Vela writes, from the loader to the outputs.

#include <numeric>

#include "compiler/import/vela/rows.h"
#include "isa/assembly/listing.h"
#include "isa/ethosu/payload.h"
#include "isa/program/program_file.h"
#include "sim/io/npy.h"
#include "sim/runtime/random_inputs.h"
#include "tests/support/ethosu_files.h"
#include "tests/support/ethosu_stream.h"
#include "tflite_generated.h"

namespace tilesim::test::compiled {
namespace {

using ::testing::ElementsAreArray;

std::vector<std::string> rows_of(const Program& program) {
  std::vector<std::string> rows;
  rows.reserve(program.operators.size());
  for (const auto& [name, op] : program.operators) rows.push_back(fmt::format("{} {}", op, name));
  return rows;
}

TEST(EthosuPayload, NamesItsNpu) {
  const Words stop = StreamWriter().words();
  EXPECT_EQ(ethosu::read_payload(cop1(stop)).stream.words, stop);
  EXPECT_EQ(ethosu::read_payload(cop1(stop, 0x1005)).stream.model, NpuModel::u55_32);
  EXPECT_EQ(ethosu::read_payload(cop1(stop, 0x10003008)).stream.model, NpuModel::u65_256);
  EXPECT_EQ(ethosu::read_payload(cop1(stop, 0x10006009)).stream.model, NpuModel::u65_512);
  EXPECT_THAT(refusal(fixture("unsigned_u85.tflite")),
              HasSubstr("compiled for ethos-u85-128, and the Ethos-U85 is not modelled"));
}

TEST(EthosuPayload, DamageIsReportedWithItsOffset) {
  const Bytes sound = cop1(StreamWriter().dma_wait().words());
  const auto error_with = [&](size_t offset, uint8_t value) {
    Bytes bytes = sound;
    bytes.at(offset) = value;
    return error_of([&] { ethosu::read_payload(bytes); });
  };
  EXPECT_THAT(error_with(3, '3'), HasSubstr("'COP3' at offset 0x0"));
  EXPECT_THAT(error_with(8, 3),
              HasSubstr("configuration at offset 0x8 of the payload is 0x00001803"));
  EXPECT_THAT(error_with(16, 9), HasSubstr("action at offset 0x10 of the payload is 9"));
  EXPECT_THAT(error_with(30, 3),
              HasSubstr("the command stream at offset 0x20 takes 12 bytes, and 8 are left"));
  EXPECT_THAT(error_with(36, 0x77), HasSubstr("the command stream: offset 0x4"));
  for (size_t size = 0; size < sound.size(); ++size) {
    EXPECT_THAT(error_of([&] { ethosu::read_payload(ByteView(sound).first(size)); }),
                HasSubstr("cut short"));
  }
  const Bytes second_form = fixture("unsigned_u65_apart.tflite");
  EXPECT_THAT(refusal(replaced(second_form, "COP2", "COP2\2")),
              HasSubstr("the version at offset 0x4 of the payload is 0x2"));
  EXPECT_THAT(refusal(replaced(second_form, "VEUM", "X")), HasSubstr("mark at offset 0x1c"));
}

/// `answers` has the bytes of the inputs, and then those of LiteRT's outputs.
void expect_answers(const std::string& name, ByteView answers) {
  const auto next = [&](int64_t size) {
    return copy_of(std::exchange(answers, answers.subspan(size)).first(size));
  };
  const Session unbound = load(fixture(name));
  EXPECT_THAT(calls_of(unbound), ElementsAre("NPU")) << name;
  std::vector<Array> inputs;
  for (const TensorDecl* input : unbound.program().tensors_with(TensorRole::input)) {
    const Tile tile = input->tile();
    inputs.push_back({tile.type, tile.shape, next(tile.bytes())});
  }
  const RunResult result = load(fixture(name), {}, inputs).run();
  for (int i = 0; const Array& output : result.outputs) {
    EXPECT_EQ(output.data, next(std::ssize(output.data))) << name << ", output " << i++;
  }
  EXPECT_TRUE(answers.empty()) << name;
}

TEST(VelaKernels, GiveTheAnswersOfLiteRt) {
  for (const std::string name :
       {"int8_u55", "int8_u65_older", "uint8_u55", "int16_u65", "chain_u55"}) {
    expect_answers(name + ".tflite", fixture(name.substr(0, name.find('_')) + "_answers.bin"));
  }
}

TEST(VelaRows, AFetchBelongsToItsKernelAndAWaitToWhatFollows) {
  using ethosu::Function;
  const ethosu::FeatureMap map = ethosu::map_at(1, 0, {2, 3, 8});
  ethosu::Kernel conv = kernel_of(Function::conv, map, map);
  conv.weights[0] = {1, 512, 64};
  ethosu::Kernel lookup = kernel_of(Function::abs, map, map);
  lookup.activation = ethosu::Activation::table;
  lookup.table_slot = 1;
  const int64_t table = ethosu::npu_of(NpuModel::u55_128).table_address() + 256;
  StreamWriter writer;
  writer.copy({1, 0, 48}, 1, 512)
      .copy({0, 0, 64}, 1, 512)
      .copy({0, 64, 256}, ethosu::kSharedBuffer, table);
  writer.run(kernel_of(Function::max_pool, map, map))
      .dma_wait()
      .run(lookup)
      .run(conv)
      .kernel_wait();
  vela::Part part{{writer.decoded()}};
  vela::add_rows(part, "2:");
  EXPECT_EQ(join(part.rows, " ", &OperatorDecl::op), "DMA MAX_POOL ABS CONV");
  EXPECT_EQ(part.rows[0].name, "2:0x0020 48 bytes");
  EXPECT_THAT(part.rows[3].name, ::testing::EndsWith(" 2x3x8"));
  EXPECT_THAT(part.call.owners, ElementsAre(0, 3, 2, 1, 2, 2, 3, 3, 3));
}

struct Compiled {
  std::string file;
  std::string source;
  NpuModel npu;
  Port arena;
};

std::ostream& operator<<(std::ostream& out, const Compiled& compiled) {
  return out << compiled.file;
}

class VelaFile : public ::testing::TestWithParam<Compiled> {};

TEST_P(VelaFile, GivesTheSourceModelsOutputsOnItsOwnPreset) {
  const auto& [file, source, npu, arena] = GetParam();
  const Session model = load(fixture(source));
  Random random(1);
  std::vector<Array> inputs;
  for (const TensorDecl* input : model.program().tensors_with(TensorRole::input)) {
    const auto& [element, shape, quantization] = input->type;
    const Dims batch = Dims{3}.followed_by(shape);
    inputs.push_back(array_of(element, batch, random.codes(element, batch.product())));
  }
  const Session session = load(fixture(file), {}, inputs);
  EXPECT_EQ(session.graph(), nullptr);
  EXPECT_EQ(session.machine().ethosu.npu, npu);
  EXPECT_EQ(session.run().outputs, load(fixture(source), {}, inputs).run().outputs);
  for (const NpuCall* call : npu_calls(session)) {
    EXPECT_EQ(call->regions[0].port, Port::axi1);
    EXPECT_TRUE(call->regions[0].read_only);
    EXPECT_EQ(call->regions[1].port, arena);
    EXPECT_EQ(call->regions[2].port, Port::axi0);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Formats, VelaFile,
    ::testing::Values(
        Compiled{"mixed_u55.tflite", "mixed.tflite", NpuModel::u55_256, Port::axi0},
        Compiled{"mixed_u65_older.tflite", "mixed.tflite", NpuModel::u65_256, Port::axi1},
        Compiled{"unsigned_u65_apart.tflite", "unsigned.tflite", NpuModel::u65_512, Port::axi1},
        Compiled{"transpose_u55.tflite", "transpose.tflite", NpuModel::u55_128, Port::axi0},
        Compiled{"unsigned_u55.npz", "unsigned.tflite", NpuModel::u55_32, Port::axi0},
        Compiled{"unsigned_u65_older.npz", "unsigned.tflite", NpuModel::u65_256, Port::axi1}));

TEST(VelaFiles, StateStartsFromResetInEveryRun) {
  const Array twice = array_of(DataType::int8, {2, 1, 1, 4}, {90, -70, 50, 9, 90, -70, 50, 9});
  for (const char* file : {"lstm_u55.tflite", "lstm_u55.npz"}) {
    const Session session = load(fixture(file), {}, {twice});
    std::vector<Bytes> state;
    for (const ConstantDecl& constant : session.program().constants) {
      if (constant.name != "weights") state.push_back(copy_of(constant.bytes));
    }
    EXPECT_THAT(state, ::testing::UnorderedElementsAre(Bytes(4, -7), Bytes(8, 0))) << file;
    const Ints values = values_of(session.run().outputs[0]);
    EXPECT_THAT(std::span(values).first(4), ElementsAreArray(std::span(values).last(4)));
  }
}

TEST(VelaFiles, TheLaterRunsOfABatchAreAsIfSimulated) {
  for (const std::string name : {"mixed_u55.tflite", "shapes_u55.tflite", "int16_u65.tflite"}) {
    const Session session = load(fixture(name));
    Batch batch;
    for (uint64_t seed = 0;
         const TensorDecl* input : session.program().tensors_with(TensorRole::input)) {
      const TensorType three{input->type.element, Dims{3}.followed_by(input->type.shape)};
      batch.add(input->type, random_array(three, ++seed));
    }
    // Only what the sanitizer has passed is replayed.
    EXPECT_EQ(session.run(batch).outputs,
              session.run(batch, {.options = {.kernels = nullptr}, .sanitize = false}).outputs)
        << name;
  }
}

TEST(VelaFiles, EachRunOfCpuOperatorsIsOneCall) {
  const Session session = load(fixture("mixed_u55.tflite"));
  EXPECT_THAT(calls_of(session),
              ElementsAre("NPU", "DEQUANTIZE FLOOR QUANTIZE", "NPU", "DEQUANTIZE NEG"));
  std::vector<std::string> dumped;
  for (const DumpedTensor& tensor : session.run({.dump = true}).dump)
    dumped.push_back(tensor.declared->name);
  EXPECT_THAT(dumped, ::testing::UnorderedElementsAre("negated", "whole", "total", "joined"));
}

TEST(VelaFiles, UnsupportedOperatorsOfAllRunsAreListedAndTheNpuCanStillBeTimed) {
  Bytes file = fixture("mixed_u55.tflite");
  for (const tfl::Code* code : *tfl::GetModel(file.data())->codes()) {
    if (code->builtin() != tfl::Builtin::FLOOR && code->builtin() != tfl::Builtin::NEG) continue;
    const auto* table = reinterpret_cast<const flatbuffers::Table*>(code);
    file.at(table->GetAddressOf(tfl::Code::VT_BUILTIN) - file.data()) = static_cast<uint8_t>(
        code->builtin() == tfl::Builtin::NEG ? tfl::Builtin::RFFT2D : tfl::Builtin::UNIQUE);
  }
  const Session session = load(file);
  EXPECT_THAT(error_of([&] { session.run(); }),
              AllOf(HasSubstr("UNIQUE at 'floor'"), HasSubstr("RFFT2D at 'negated'"),
                    HasSubstr("--timing-only")));
  const Report timed = session.run({{.values = false}}).report;
  EXPECT_EQ(timed.cycles(), load(fixture("mixed_u55.tflite")).run().report.cycles());
  EXPECT_THAT(to_table(timed), HasSubstr("not run"));
  EXPECT_THAT(list_calls(session.program()),
              ::testing::ContainsRegex("# not compiled: [A-Z0-9, ]*UNIQUE"));
}

TEST(VelaFiles, TheMemoryPlanMustHoldTheTensors) {
  const Bytes file = fixture("mixed_u55.tflite");
  EXPECT_THAT(refusal(replaced(file, "OfflineMemory", "X")),
              HasSubstr("OfflineMemoryAllocation has 0 bytes"));
  const tfl::Model& model = *tfl::GetModel(file.data());
  const uint8_t* plan = model.buffers()->Get(model.metadata()->Get(0)->buffer())->data()->data();
  const int64_t input = model.subgraphs()->Get(0)->inputs()->Get(0);
  const auto with_offset = [&](int32_t offset) {
    Bytes changed = file;
    store_as(&changed.at(plan - file.data() + 4 * (3 + input)), offset);
    return refusal(changed);
  };
  EXPECT_THAT(with_offset(-1), HasSubstr("tensor 'x': its 48 bytes lie at offset -1 of region 1"));
  EXPECT_THAT(with_offset(5000), HasSubstr("tensor 'x': its 48 bytes lie at offset 5000"));
  EXPECT_THAT(with_offset(INT32_MAX), HasSubstr("a region has 2147483695 bytes"));
}

TEST(VelaFiles, TheMachineMayDifferOnlyInWhatTheNpuReads) {
  const Bytes file = fixture("mixed_u55.tflite");
  const Session board = load(file, {.machine = {"ra8p1", {"numerics.reference=litert"}}});
  EXPECT_EQ(board.machine().sequencer.startup, machine(preset("ra8p1")).sequencer.startup);
  const Session moved = board.on(machine(preset("ethos-u55-256")));
  EXPECT_EQ(std::get<Program>(moved.program().offload->calls[1].work).settings.numerics.reference,
            machine().numerics.reference);

  EXPECT_THAT(refusal(file, {.machine = {"default"}}), HasSubstr("the machine has no Ethos-U"));
  EXPECT_THAT(error_of([&] { return board.on(machine(preset("ethos-u55-32"))); }),
              HasSubstr("compile again with Vela's --accelerator-config ethos-u55-32"));
  for (const std::string change :
       {"matrix.rows=8", "vector.lanes=8", "scratchpad.size=65536", "schedule.keep_tensors=true"}) {
    EXPECT_THAT(refusal(file, {.machine = {{}, {change}}}), HasSubstr("compile again with Vela"));
  }
  for (const std::string change :
       {"dma.startup=9", "dma.requests_in_flight=9", "sequencer.queue_depth=9",
        "params.near_reach=64", "constants.compressed=false", "numerics.overflow=saturate"}) {
    EXPECT_THAT(refusal(file, {.machine = {{}, {change}}}),
                HasSubstr(change.substr(0, change.find('=')) + " is "));
  }
}

TEST(VelaFiles, WhatNeedsTheSourceModelIsRefused) {
  const Bytes file = fixture("mixed_u55.tflite");
  EXPECT_THAT(error_of([&] { import_model(source_of("file", file), inputs_from({})); }),
              HasSubstr("the source model that Vela was given"));
  EXPECT_THAT(error_of([&] { save_program(load(file).program()); }), HasSubstr("keep Vela's file"));
  EXPECT_THAT(refusal(file, {.importing = {.dims = {{"n", 2}}}}),
              HasSubstr("Vela has fixed its sizes"));
  const SessionOptions other{.importing = {.signature = "other"}};
  EXPECT_THAT(refusal(file, other), HasSubstr("has no signatures"));
  EXPECT_THAT(refusal(fixture("unsigned_u55.npz"), other), HasSubstr("has no signatures"));
  EXPECT_THAT(refusal(fixture("two_delegates.pte"), other), HasSubstr("unknown method 'other'"));
}

TEST(VelaFiles, TheDebugDatabaseNamesTheRows) {
  const auto rows = [](const std::string& name) {
    return rows_of(
        load(fixture(name + ".tflite"), {.debug_database = path_of(name + ".xml")}).program());
  };
  EXPECT_THAT(rows("mixed_u55"), ::testing::IsSupersetOf({"Mul product", "Add total", "Sub rest"}));
  EXPECT_THAT(rows("mixed_u65_older"),
              ::testing::IsSupersetOf({"Mul operator 0", "Add operator 1", "Sub operator 5"}));
  // The database lists only the last of an operator's kernels.
  EXPECT_THAT(rows("transpose_u55"), AllOf(::testing::SizeIs(::testing::Gt(2)),
                                           ::testing::Each(::testing::StartsWith("Transpose "))));

  const TemporaryFolder folder;
  const std::string text = read_text(path_of("mixed_u55.xml"));
  const auto error_with = [&](const std::string& database, const char* file = "mixed_u55.tflite") {
    return refusal(fixture(file), {.debug_database = folder.write("db.xml", database)});
  };
  EXPECT_THAT(error_with(text, "mixed_u65_older.tflite"), HasSubstr("db.xml: no stream in it has"));
  EXPECT_THAT(error_with(text, "mixed.tflite"), HasSubstr("no part of it runs on an Ethos-U"));
  EXPECT_THAT(error_with(text.substr(0, 500)),
              AllOf(HasSubstr("at offset"), HasSubstr("--enable-debug-db")));
  EXPECT_THAT(error_with("<other/>"), HasSubstr("no element <debug>"));
}

TEST(VelaFiles, ARawInputTakesAnyGroupingOfItsAxes) {
  const auto error_with = [](DataType type, const Dims& shape) {
    const Array zeros{type, shape, Bytes(shape.product())};
    return error_of([&] { load(fixture("unsigned_u55.npz"), {}, {zeros}); });
  };
  for (const Dims& shape : {Dims{128}, Dims{1, 16, 8}, Dims{1, 1, 4, 4, 8}, Dims{5, 128}}) {
    EXPECT_EQ(error_with(DataType::uint8, shape), "(nothing was thrown)");
  }
  EXPECT_THAT(error_with(DataType::uint8, {1, 8, 4, 4}), HasSubstr("it looks like NCHW"));
  EXPECT_THAT(error_with(DataType::int8, {1, 4, 4, 8}), HasSubstr("accepted: uint8[1, 4, 4, 8]"));
}

TEST(VelaFiles, ARawStreamThatOnlyMovesBytesTakesEitherSign) {
  for (const DataType type : {DataType::int8, DataType::uint8}) {
    const Array bytes{type, {2, 3, 4}, Bytes(24, 200)};
    EXPECT_EQ(load(fixture("transpose_u55.npz"), {}, {bytes}).run().outputs[0],
              (Array{type, {1, 4, 2, 3}, bytes.data}));
  }
}

TEST(VelaFiles, CutOrDamagedFilesAreRefusedOrLoad) {
  for (const char* name : {"unsigned_u65_apart.tflite", "unsigned_u55.npz", "two_delegates.pte"}) {
    const Bytes file = fixture(name);
    for (const size_t size : {size_t{100}, file.size() / 2, file.size() - 40}) {
      EXPECT_THAT(refusal(copy_of(ByteView(file).first(size))), HasSubstr("cut short")) << name;
    }
    // Any error but an InputError fails the test.
    Random random(2);
    int refused = 0;
    for (int trial = 0; trial < 100; ++trial) {
      Bytes damaged = file;
      damaged[random.between(0, std::ssize(file) - 1)] ^= 1 << random.between(0, 7);
      refused += error_of([&] { Session::load(source_of("file", damaged)); }).starts_with("file: ")
                     ? 1
                     : 0;
    }
    EXPECT_GT(refused, 0) << name;
  }
}

}  // namespace
}  // namespace tilesim::test::compiled
