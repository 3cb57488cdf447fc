// The session's own file calls nothing here. The C and C++ libraries read no files, and so do not
// bring Protobuf into their users' programs.

#include "sim/runtime/load.h"

#include <filesystem>

#include "compiler/import/onnx/import.h"
#include "compiler/import/onnx/part.h"
#include "compiler/import/tflite/builtins.h"
#include "compiler/import/tflite/import.h"
#include "compiler/import/vela/pte_file.h"
#include "compiler/import/vela/tflite_file.h"
#include "compiler/import/workload/transformer.h"
#include "isa/assembly/assembler.h"
#include "isa/base/file.h"
#include "isa/config/settings_file.h"
#include "isa/program/program_file.h"
#include "sim/io/conversion.h"
#include "sim/io/debug_database.h"
#include "sim/io/topology.h"
#include "sim/io/vela_raw.h"
#include "sim/runtime/session.h"

namespace tilesim {
namespace {

/// Gives the inputs that decide a shape their values.
void bind_shape_inputs(tflite::Model& model, GivenInputs& given) {
  Graph& graph = model.main.graph;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!tflite::decides_shape(graph, graph.inputs[i])) continue;
    Tensor& tensor = graph.tensors[graph.inputs[i]];
    std::optional<GivenInput>& input = given[i];
    if (!input) {
      throw InputError("input '{}' decides a shape, so it cannot be random; give it with -i",
                       printable(tensor.name));
    }
    model.fix_shape(i, input->raw ? Dims() : input->array.shape);
    Batch batch;
    with_context(input_place(*input, tensor.name), [&] {
      convert_exactly(*input, tensor.type);
      batch.add(tensor.type, input->array, input->reader);
    });
    tensor.data = graph.keep(copy_of(batch.inputs_of(0)[0]));
  }
}

/// A raw file has no shape that could settle a size.
std::vector<const Array*> arrays_of(const GivenInputs& given) {
  std::vector<const Array*> arrays;
  for (const std::optional<GivenInput>& input : given) {
    arrays.push_back(input && !input->raw ? &input->array : nullptr);
  }
  return arrays;
}

template <class Named>
std::vector<std::string> names_in(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return names;
}

/// Gives the graph its cut, and the advice that follows a refusal.
void prepare_advice(Graph& graph, Wiring wiring, const ImportOptions& options) {
  graph.cut = options.cut;
  graph.advise = [wiring = std::make_shared<const Wiring>(std::move(wiring)), made = options.cut,
                  words_for = options.words_for](std::span<const size_t> refused) -> std::string {
    const auto [cut, operators, all] = largest_part(*wiring, made, refused);
    if (cut.to.empty()) return "";
    return fmt::format("\nthe largest part without these has {} of the {} operators{}:\n  {}",
                       with_commas(operators), with_commas(all),
                       cut.from == made.from ? "" : ", and inputs of its own",
                       words_for ? words_for(cut) : flags_of(cut));
  };
}

ImportedModel from_tflite(const std::string& path, SharedBytes file, const InputSource& inputs,
                          const ImportOptions& options) {
  tflite::Model model =
      with_context(path, [&] { return tflite::read_model(std::move(file), options); });
  std::vector<std::string> ids;
  ids.reserve(model.inputs.size());
  for (const TensorId id : model.main.graph.inputs) ids.push_back(model.main.graph.tensors[id].id);
  GivenInputs given = inputs(names_in(model.inputs), ids, {});
  bind_shape_inputs(model, given);
  prepare_advice(model.main.graph, std::move(model.wiring), options);
  Graph graph = with_context(
      path, [&] { return import_tflite(std::move(model), arrays_of(given), options); });
  return {std::move(graph), std::move(given)};
}

/// The importer needs the values of an input that may decide a shape.
void convert_early(GivenInput& given, const Declared& declared) {
  if (!declared.element || size_of(*declared.element) <= 2) return;  // these may be codes
  std::vector<int64_t> shape;
  if (given.raw) {
    if (!declared.shape) return;
    for (const auto& size : *declared.shape) {
      if (!size.fixed) return;
      shape.push_back(*size.fixed);
    }
  }
  convert_exactly(given, {*declared.element, checked_shape(shape, *declared.element)});
}

/// An initializer that is given an array becomes an input, after the others.
GivenInputs inputs_of(onnx::Model& model, const InputSource& source, const ModelCut& cut) {
  const std::vector<std::string> names = names_in(model.inputs);
  const std::vector<std::string> initializers = names_in(model.constants);
  GivenInputs given;
  size_t index = 0;
  for (std::optional<GivenInput>& input : source(names, names, initializers)) {
    if (index >= names.size() && input) {
      with_context(input->path,
                   [&] { model.override_constant(initializers[index - names.size()]); });
    }
    if (input) {
      Declared& declared = model.inputs[given.size()];
      // The file need not declare a tensor at which a part begins.
      if (!declared.element && declared.problem.empty() && !input->raw &&
          std::ranges::count(cut.from, declared.name) > 0) {
        declared.element = input->array.element;
      }
      with_context(input_place(*input, declared.name), [&] { convert_early(*input, declared); });
    }
    if (index++ < names.size() || input) given.push_back(std::move(input));
  }
  return given;
}

onnx::Model read_onnx(const std::string& path, ByteView file, const ModelCut& cut) {
  return with_context(path, [&] {
    onnx::Model model = onnx::read_model(file, path);
    if (!cut.is_whole()) onnx::cut_out(model, cut);
    return model;
  });
}

ImportedModel from_onnx(const std::string& path, SharedBytes file, const InputSource& inputs,
                        const ImportOptions& options) {
  onnx::Model model = read_onnx(path, std::exchange(file, {}), options.cut);
  ImportedModel imported{.given = inputs_of(model, inputs, options.cut),
                         .included = model.included};
  Wiring wiring = onnx::wiring_of(model);
  imported.graph = with_context(path, [&] {
    return onnx::import_model(std::move(model), arrays_of(imported.given), options.dims);
  });
  prepare_advice(imported.graph, std::move(wiring), options);
  return imported;
}

ImportedModel from_transformer(const SourceFile& source, const InputSource& inputs,
                               const ImportOptions& options) {
  workload::Transformer& model = *source.transformer;
  const std::vector<Declared> declared =
      with_context(source.path, [&] { return model.inputs(options); });
  const std::vector<std::string> names = names_in(declared);
  GivenInputs given = inputs(names, names, {});
  ImportedModel imported{
      .graph = with_context(source.path, [&] { return model.import(arrays_of(given), options); }),
      .included = model.files()};
  if (std::filesystem::is_directory(source.path))
    imported.included.push_back(config_in(source.path));
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i] || !model.is_optional(i)) imported.given.push_back(std::move(given[i]));
  }
  return imported;
}

ImportedModel from_topology(const SourceFile& source, const InputSource& inputs,
                            const ImportOptions& options) {
  Graph graph =
      with_context(source.path, [&] { return import_topology(as_text(source.bytes), options); });
  std::vector<std::string> names;
  names.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) names.push_back(graph.tensors[id].name);
  return {std::move(graph), inputs(names, names, {})};
}

void refuse_needless_options(const SourceFile& source, const ImportOptions& options) {
  const bool described = is_described(source);
  if (options.weights && !described) {
    throw InputError(
        "{}: it has its own weights; accepted with --weights: a config.json, its folder, or a "
        "topology",
        source.path);
  }
  if (!options.cut.is_whole() && (described || source.kind != FileKind::model)) {
    throw InputError(
        "{}: it cannot be cut; accepted with --from or --to: a TFLite or ONNX model that is not "
        "compiled yet",
        source.path);
  }
  if (!options.defines.empty() && source.kind != FileKind::assembly) {
    throw InputError("{}: it has no constants to define; accepted with -D: assembly text",
                     source.path);
  }
  if (options.signature && source.kind == FileKind::model && !is_tflite_file(source.bytes)) {
    throw InputError("{}: signature '{}' is asked for, and {} has no signatures", source.path,
                     printable(*options.signature), described ? "a workload" : "an ONNX model");
  }
}

/// The logits are the output of that name, or else the first.
void pick_token(Graph& graph) {
  const auto named = [&](std::string_view name) {
    return std::ranges::find_if(graph.outputs,
                                [&](TensorId id) { return graph.tensors[id].name == name; });
  };
  // After a refused node the logits have no type, and compiling gives the real reason.
  const auto is_refused = [](const Node& node) { return !node.problem.empty(); };
  if (named(kNextToken) != graph.outputs.end() || std::ranges::any_of(graph.nodes, is_refused))
    return;
  add_token_choice(graph,
                   named("logits") != graph.outputs.end() ? *named("logits") : graph.outputs[0]);
}

/// A size may be 0, as a cache's length is at first. But a check would pass on no outputs at all.
void refuse_empty_work(const Graph& graph) {
  const auto zero = std::ranges::find(graph.open_sizes, 0, &OpenSize::value);
  const auto is_empty = [&](TensorId id) { return graph.tensors[id].type.bytes() == 0; };
  if (zero == graph.open_sizes.end() || !std::ranges::all_of(graph.outputs, is_empty)) return;
  throw InputError("its size '{}' is 0, which leaves nothing to compute; accepted: from 1",
                   printable(zero->name));
}

vela::Model read_vela(SharedBytes file, const ImportOptions& options) {
  if (!options.dims.empty()) {
    throw InputError("Vela has fixed its sizes; accepted with --dim: the source model");
  }
  if (is_tflite_file(file)) {
    return vela::import_tflite(tflite::read_model(std::move(file), options));
  }
  if (vela::is_pte_file(file)) return vela::import_pte(std::move(file), options.signature);
  if (options.signature) {
    throw InputError("signature '{}' is asked for, and Vela's raw output has no signatures",
                     printable(*options.signature));
  }
  return import_vela_raw(file);
}

struct VelaImport {
  std::shared_ptr<const vela::Model> model;
  GivenInputs given;
};

VelaImport import_vela(SourceFile source, const InputSource& inputs,
                       const SessionOptions& options) {
  const bool is_raw = is_vela_raw_file(source.bytes);
  vela::Model model = with_context(
      source.path, [&] { return read_vela(std::move(source.bytes), options.importing); });
  if (const std::optional<std::string>& path = options.debug_database) {
    const Bytes database = read_file(*path);
    with_context(*path, [&] { name_rows(model, database); });
  }
  std::vector<std::string> names;
  std::vector<std::string> ids;
  for (const TensorId id : model.graph.inputs) {
    names.push_back(model.graph.tensors[id].name);
    ids.push_back(model.graph.tensors[id].id);
  }
  GivenInputs given = inputs(names, ids, {});
  if (is_raw) adopt_inputs(model, arrays_of(given));
  return {std::make_shared<vela::Model>(std::move(model)), std::move(given)};
}

/// Of a TFLite file, where a step has one row. One input alone is no state, so a batch will do.
std::vector<Declared> streamed_inputs(const SourceFile& source, const ImportOptions& options) {
  const tflite::Model model = tflite::read_model(source.bytes, options);
  std::vector<Declared> inputs = model.inputs;
  if (source.kind == FileKind::vela) {
    const Graph graph = vela::import_tflite(model).graph;
    std::erase_if(inputs, [&](const Declared& input) {
      return std::ranges::none_of(
          graph.inputs, [&](TensorId id) { return graph.tensors[id].name == input.name; });
    });
  }
  for (Declared& input : inputs) {
    if (!input.shape || input.shape->empty() || options.dims.contains(input.size_name(0))) continue;
    Declared::Size& first = input.shape->front();
    first.fixed = first.fixed.value_or(first.usual);
  }
  return inputs.size() > 1 ? inputs : std::vector<Declared>();
}

Settings preset_of(NpuModel model) {
  Settings preset = default_settings();
  apply_config(preset, ethosu::npu_of(model).name());
  return preset;
}

Program program_in(const SourceFile& source, const SessionOptions& options,
                   std::vector<std::string>& included) {
  if (source.kind == FileKind::program) {
    return with_context(source.path, [&] { return load_program(source.bytes); });
  }
  return assemble(as_text(source.bytes),
                  {source.path, options.machine.applied_to(), /*own_lines=*/true, &included,
                   options.importing.defines});
}

}  // namespace

InputSource inputs_from(std::span<const std::string> arguments) {
  return [=](auto names, auto /*ids*/, auto initializers) {
    return read_inputs(arguments, names, initializers);
  };
}

std::vector<Declared> declared_inputs(const SourceFile& source, const SessionOptions& options) {
  if (source.transformer)
    return with_context(source.path, [&] { return source.transformer->inputs(options.importing); });
  refuse_needless_options(source, options.importing);
  if (is_tflite_file(source.bytes))
    return with_context(source.path, [&] { return streamed_inputs(source, options.importing); });
  if (source.kind == FileKind::model && onnx::is_onnx_file(source.bytes))
    return read_onnx(source.path, source.bytes, options.importing.cut).inputs;
  if (source.kind == FileKind::model || source.kind == FileKind::vela) return {};
  std::vector<std::string> included;
  const Program program = program_in(source, options, included);
  std::vector<Declared> all;
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    Declared& one =
        all.emplace_back(Declared{input->name, input->type.element, std::vector<Declared::Size>()});
    for (const int64_t size : input->type.shape) one.shape->push_back({size});
  }
  return all;
}

ImportedModel import_model(SourceFile source, const InputSource& inputs,
                           const ImportOptions& options) {
  require_kind(source.path, source.kind, FileKind::model);
  refuse_needless_options(source, options);
  const std::string& path = source.path;
  ImportedModel model = source.transformer ? from_transformer(source, inputs, options)
                        : is_tflite_file(source.bytes)
                            ? from_tflite(path, std::move(source.bytes), inputs, options)
                        : onnx::is_onnx_file(source.bytes)
                            ? from_onnx(path, std::exchange(source.bytes, {}), inputs, options)
                            : from_topology(source, inputs, options);
  with_context(path, [&] {
    refuse_empty_work(model.graph);
    if (options.picks_token) pick_token(model.graph);
  });
  return model;
}

Session Session::load(SourceFile source, const SessionOptions& options, const InputSource& inputs) {
  const std::string path = source.path;
  const Settings chosen = options.machine.applied_to();
  refuse_needless_options(source, options.importing);
  const auto from_files = [&](Session session, std::vector<std::string> included,
                              GivenInputs given) {
    session.path_ = path;
    session.included_ = std::move(included);
    session.given_ = std::move(given);
    return session;
  };

  if (source.kind == FileKind::vela) {
    VelaImport imported = import_vela(std::move(source), inputs, options);
    const Settings machine = options.machine.applied_to(preset_of(imported.model->npu()));
    Session session =
        with_context(path, [&] { return Session(imported.model, machine, options.compiling); });
    std::vector<std::string> included;
    if (options.debug_database) included.push_back(*options.debug_database);
    return from_files(std::move(session), std::move(included), std::move(imported.given));
  }
  if (options.debug_database) {
    throw InputError(
        "{}: no part of it runs on an Ethos-U; accepted with a debug database: a "
        "model that Vela has compiled",
        path);
  }

  if (source.kind == FileKind::model) {
    ImportedModel model = import_model(std::move(source), inputs, options.importing);
    Session session = with_context(
        path, [&] { return Session(std::move(model.graph), chosen, options.compiling); });
    return from_files(std::move(session), std::move(model.included), std::move(model.given));
  }

  if (!options.importing.dims.empty() || options.importing.signature) {
    throw InputError("{}: this is a program; accepted with --dim or --signature: a model", path);
  }
  std::vector<std::string> included;
  Program program = program_in(source, options, included);
  const Settings machine = options.machine.applied_to(program.settings);
  Session session = with_context(path + ": the program does not fit the machine",
                                 [&] { return Session(std::move(program), machine); });
  std::vector<std::string> names;
  for (const TensorDecl* input : session.program().tensors_with(TensorRole::input)) {
    names.push_back(input->name);
  }
  return from_files(std::move(session), std::move(included), inputs(names, names, {}));
}

}  // namespace tilesim
