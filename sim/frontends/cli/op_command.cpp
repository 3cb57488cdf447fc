
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/result_folders.h"
#include "sim/frontends/op/catalogue.h"
#include "sim/frontends/op/kernel.h"
#include "sim/frontends/op/results.h"
#include "sim/frontends/op/tensors.h"
#include "sim/io/npy.h"

namespace tilesim::cli {
namespace {

CompileOptions compile_options(const Arguments& arguments) {
  CompileOptions options = arguments.compiling;
  if (arguments.parameter_distance) {
    constexpr int64_t kFarthest = 1 << 26;  // the host has to hold the memory in between
    const OpFlags flag{{{"param-distance", *arguments.parameter_distance}}};
    options.parameter_distance = flag.integer("param-distance", "", {-kFarthest, kFarthest});
  }
  return options;
}

void write_files(const Arguments& arguments, const SingleOpGraphBuilder& builder,
                 const ReferenceComparison& comparison) {
  std::vector<std::string> read = arguments.machine.files();
  for (const char* tensor : {"x", "w", "bias"}) {
    if (const std::string path = builder.flags.text(tensor); names_a_file(path))
      read.push_back(path);
  }
  OutputFiles files(read);
  if (arguments.output) {
    const std::vector<TensorId>& outputs = comparison.graph.outputs;
    const std::vector<std::string> paths =
        claim_outputs(files, *arguments.output, comparison.program);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Array array = comparison.values.at(outputs[i]);
      array.shape = builder.axes.restored(array.shape);
      files.add(paths[i], format_npy(array), result::kArray);
    }
  }
  if (arguments.json.value_or("-") != "-") {
    files.add(*arguments.json, bytes_of(to_json(comparison, arguments.instructions)),
              result::kOpResult);
  }
  if (arguments.kernel) {
    files.add(*arguments.kernel, bytes_of(kernel_text(comparison.program)), result::kKernel);
  }
  files.commit();
}

}  // namespace

void run_op(const Arguments& arguments) {
  if (arguments.output == "-" || arguments.kernel == "-") {
    throw InputError("-o or --save-kernel is '-'; accepted: a path");
  }
  const SingleOpGraphBuilder builder = build_op(op_named(arguments.file), {arguments.op_flags});
  if (arguments.json) require_fit_for_json(builder.graph);
  const ReferenceComparison comparison = compare_with_reference(
      builder.graph, builder.values, arguments.machine.applied_to(), compile_options(arguments), {},
      arguments.json ? Keep::all : Keep::first_few);
  if (arguments.parameter_distance && comparison.program.blocks.empty()) {
    throw InputError("--param-distance is given, but with these types {} has no parameter block",
                     arguments.file);
  }
  for (const GivenTensor& tensor : builder.given) {
    if (tensor.values) continue;
    log(Level::note, fmt::format("no --{0} was given, so {0} is seeded random data", tensor.name));
  }

  write_files(arguments, builder, comparison);
  if (arguments.json == "-") {
    print(to_json(comparison, arguments.instructions));
  } else {
    print(to_text(comparison));
    if (arguments.instructions)
      print('\n' + join(instruction_lines(comparison.program), "\n") + '\n');
  }
  if (const std::string failure = comparison.failure(); !failure.empty()) throw Mismatch(failure);
}

}  // namespace tilesim::cli
