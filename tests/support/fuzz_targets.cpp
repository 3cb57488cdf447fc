#include "tests/support/fuzz_targets.h"

#include "compiler/compile.h"
#include "compiler/graph/printer.h"
#include "compiler/import/onnx/import.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/workload/safetensors.h"
#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/assembly/listing.h"
#include "isa/base/text.h"
#include "isa/config/settings_file.h"
#include "isa/ethosu/payload.h"
#include "isa/ethosu/weight_stream.h"
#include "isa/program/checks.h"
#include "isa/program/offload.h"
#include "isa/program/program_file.h"
#include "isa/types/elements.h"
#include "sim/explore/calibration/measurements.h"
#include "sim/explore/quality/label_file.h"
#include "sim/explore/sweep/csv_format.h"
#include "sim/explore/sweep/range.h"
#include "sim/io/npy.h"
#include "sim/observe/sanitizer/stream_sanitizer.h"
#include "sim/runtime/load.h"
#include "sim/runtime/session.h"
#include "sim/runtime/traffic.h"
#include "sim/verify/check/case.h"
#include "sim/verify/check/cycles.h"
#include "tests/support/common.h"

namespace tilesim::test {
namespace {

// Larger work is legal, but slow under the sanitizers.
constexpr int64_t kMostBytes = 1 << 20;
constexpr Cycles kMostCycles{6'000};

const TemporaryFolder& folder() {
  static const TemporaryFolder empty;
  return empty;
}

/// Text may name further files, and must not lead to any of the host's.
bool names_a_file(ByteView text, std::string_view keyword) {
  const std::string_view all = as_text(text);
  const size_t at = lower_case(all).find(keyword);
  return at != std::string::npos && all.find_first_of("/\\", at) != std::string::npos;
}

template <class Action>
void must_hold(std::string_view claim, Action holds) {
  try {
    if (holds()) return;
  } catch (const InputError& error) {
    throw std::logic_error(fmt::format("{}, but: {}", claim, error.what()));
  }
  throw std::logic_error(fmt::format("{}, but it differs", claim));
}

void run(const Program& program, bool sanitize = false) {
  const auto is_large = [](const TensorDecl& tensor) { return tensor.type.bytes() > kMostBytes; };
  if (std::max(program.memory_bytes, program.settings.scratchpad.size) > 4 * kMostBytes ||
      std::ranges::any_of(program.tensors, is_large)) {
    return;
  }
  const RunRequest request{
      .options = {.max_cycles = kMostCycles}, .dump = sanitize, .sanitize = sanitize};
  to_table(run_program(program, {}, request).report);
}

void store_and_run(const Program& program) {
  const Bytes file = save_program(program);
  must_hold("a program loads as it was saved",
            [&] { return save_program(load_program(file)) == file; });
  check_fit(program, program.settings);
  must_hold("a program assembles from its text",
            [&] { return assemble(disassemble(program)).code == program.code; });
  run(program, /*sanitize=*/file.size() % 16 == 0);
}

void compile_and_run(Graph graph) {
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.type.bytes() > kMostBytes / 16) return;
  }
  for (const TensorId input : graph.inputs) {
    if (tflite::decides_shape(graph, input)) return;
  }
  run(compile(std::move(graph), default_settings()));
}

void assembly(ByteView bytes) {
  if (names_a_file(bytes, ".incbin") || names_a_file(bytes, ".include")) return;
  store_and_run(assemble(as_text(bytes), {folder().path("kernel.s")}));
}

void program(ByteView bytes) { store_and_run(load_program(copy_of(bytes))); }

/// A configuration or a topology. Either may be large, so it is not compiled.
void described(ByteView bytes) {
  const SourceFile source = source_of("workload", copy_of(bytes), FileKind::model);
  const GivenSizes dims = source.transformer ? GivenSizes{{"tokens", 2}} : GivenSizes();
  (void)to_text(import_model(source, inputs_from({}), {.dims = dims}).graph);
}

void safetensors(ByteView bytes) {
  workload::Safetensors tensors;
  tensors.read(copy_of(bytes));
  const auto [element, data] = tensors.find("model.weight", {2, 3});
  (void)decode_floats(element, data);
}

void npy(ByteView bytes) {
  const Array array = parse_npy(bytes);
  must_hold("an array loads as it was saved",
            [&] { return parse_npy(format_npy(array)) == array; });
}

void settings(ByteView bytes) {
  if (names_a_file(bytes, "extends")) return;
  const auto read = [](std::string_view text) {
    Settings result = default_settings();
    apply_config(result, folder().write("settings.toml", text));
    return result;
  };
  const Settings given = read(as_text(bytes));
  const std::string text = to_toml(given);
  must_hold("settings load as they were saved", [&] { return to_toml(read(text)) == text; });
  static const std::string kernel = read_text(source_path("examples/kernels/conv.s"));
  run(assemble(kernel, {.settings = given}));
}

void tflite(ByteView bytes) { compile_and_run(import_tflite(copy_of(bytes))); }

void onnx(ByteView bytes) {
  const std::string path = folder().path("model.onnx");
  if (!onnx::is_onnx_file(bytes)) onnx::read_tensor(bytes, path);
  compile_and_run(onnx::import_model(onnx::read_model(bytes, path)));
}

void words(ByteView bytes) {
  Program code{.code = std::vector<Word>(bytes.size() / sizeof(Word)), .memory_bytes = 1 << 16};
  for (size_t i = 0; i < code.code.size(); ++i) {
    code.code[i] = load_as<Word>(&bytes[i * sizeof(Word)]);
  }
  code.operators.push_back({"main", "words"});
  disassemble(code);
  run(code, /*sanitize=*/bytes.size() % 2 == 1);
}

/// An Ethos-U computes a whole operation at once, so the limit on cycles does not keep it short.
bool is_small(const NpuCall& call) {
  int64_t work = 0;
  for (const ethosu::Operation& operation : call.stream.operations) {
    if (const ethosu::Transfer* transfer = operation.transfer()) work += transfer->bytes();
    if (const ethosu::Kernel* kernel = operation.kernel()) {
      work += kernel->ifm.shape.elements() +
              kernel->ofm.shape.elements() * kernel->rows.taps * kernel->columns.taps *
                  (kernel->sums_channels() ? kernel->ifm.shape.depth : 1);
    }
  }
  return work <= kMostBytes;
}

void list_and_run(const Program& program) {
  list_calls(program);
  for (const Call& call : program.offload->calls) {
    const auto* npu = std::get_if<NpuCall>(&call.work);
    if (npu != nullptr ? !is_small(*npu) : std::get<Program>(call.work).memory_bytes > kMostBytes)
      return;
  }
  if (program.memory_bytes > 4 * kMostBytes) return;
  try {
    sanitize_streams(program);
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): the run must be safe without it too
  }
  to_table(run_program(program, {}, {.options = {.max_cycles = kMostCycles * 100}}).report);
}

/// Every region is the same memory, which begins with the payload's own bytes.
void payload(ByteView bytes) {
  NpuCall call{ethosu::read_payload(bytes).stream};
  const NpuModel model = call.stream.model;
  Program program{.settings = machine(preset(ethosu::npu_of(model).name())),
                  .memory_bytes = std::max<int64_t>(1 << 16, std::ssize(bytes)),
                  .constants = {{"payload", Address(0), copy_of(bytes)}},
                  .operators = {{"main", "stream"}}};
  call.regions.fill({{Address(0), Address(program.memory_bytes)}});
  call.owners.resize(call.stream.operations.size());
  program.offload = std::make_shared<Offload>(Offload{model, {{std::move(call)}}});
  list_and_run(program);
}

/// A kernel takes weights from the front, so fewer of them must be the same as far as they go.
void weights(ByteView bytes) {
  const ethosu::Extent place{0, 0, std::ssize(bytes)};
  std::vector<int16_t> fewer;
  for (int64_t count = 1; count < kMostBytes; count *= 2) {
    std::vector<int16_t> more;
    try {
      ethosu::decode_weights(bytes, place, count, more);
    } catch (const Fault&) {
      if (count <= place.bytes / 2) throw;
      return;  // it may simply have no more
    }
    must_hold("weights decode to 9 bits, whatever their count", [&] {
      return std::ssize(more) == count && std::equal(fewer.begin(), fewer.end(), more.begin()) &&
             std::ranges::all_of(more, [](int weight) { return std::abs(weight) <= 255; });
    });
    fewer = std::move(more);
  }
}

/// A .tflite, .npz or .pte file.
void vela(ByteView bytes) {
  SourceFile source = source_of(folder().path("model"), copy_of(bytes), FileKind::vela);
  list_and_run(Session::load(std::move(source)).program());
}

/// Vela's debug database.
void rows(ByteView bytes) {
  static const SourceFile model =
      read_source(source_path("tests/fixtures/ethosu/mixed_u55.tflite"));
  Session::load(model, {.debug_database = folder().write("rows.xml", as_text(bytes))});
}

/// What a flag holds.
void lists(ByteView bytes) {
  const std::string_view text = as_text(bytes);
  if (text.starts_with("R:") || text.starts_with("W:")) return void(parse_stream(text));
  for (const std::string& value : expand_values(text)) scaled_value(value, 0.5);
}

void labels(ByteView bytes) { parse_labels(bytes, /*are_files=*/bytes.size() % 2 == 1); }

void measurements(ByteView bytes) {
  read_measurements(folder().write("cycles.csv", as_text(bytes)));
}

void baseline(ByteView bytes) { read_baseline(folder().write("baseline.json", as_text(bytes))); }

void stored_case(ByteView bytes) {
  if (names_a_file(bytes, "")) return;
  folder().write("case/case.json", as_text(bytes));
  folder().write("case/shapes.tsp", "");
  read_case(folder().path("case"));
}

/// A header, or a row under the usual one.
void sweep(ByteView bytes) {
  const CsvFormat format{{"vector.lanes"}, all_metrics()};
  if (!format.layout_in_header(as_text(bytes))) (void)format.parse(as_text(bytes));
}

}  // namespace

Outcome feed(std::string_view target, ByteView bytes) {
  using Target = std::pair<std::string_view, void (*)(ByteView)>;
  constexpr std::array<Target, 19> kTargets = {{{"assembly", assembly},
                                                {"program", program},
                                                {"npy", npy},
                                                {"settings", settings},
                                                {"tflite", tflite},
                                                {"onnx", onnx},
                                                {"words", words},
                                                {"payload", payload},
                                                {"weights", weights},
                                                {"vela", vela},
                                                {"workload", described},
                                                {"safetensors", safetensors},
                                                {"rows", rows},
                                                {"lists", lists},
                                                {"labels", labels},
                                                {"measurements", measurements},
                                                {"baseline", baseline},
                                                {"case", stored_case},
                                                {"sweep", sweep}}};
  const size_t index = index_of(target, names_of(kTargets, &Target::first), "fuzz target");
  try {
    kTargets.at(index).second(bytes);
  } catch (const InputError&) {
    return Outcome::refused;
  } catch (const Fault&) {
    return Outcome::faulted;
  }
  return Outcome::accepted;
}

}  // namespace tilesim::test
