// Branches and loops are decided at import, and their subgraphs inlined. A resource variable is
// found by its name then too, so its handle leaves nothing to run.

#include "compiler/import/tflite/expansion.h"

namespace tilesim::tflite {
namespace {

const std::string& resource_name(const Expansion& x) {
  const auto handle = x.around.handles.find(x.input(0));
  if (handle != x.around.handles.end()) return handle->second;
  throw InputError("its input 0 names no variable; accepted: the result of a VAR_HANDLE");
}

/// It gets a tensor of its own, since one constant may be the initial value of several.
TensorId add_resource(Expansion& x, const std::string& name, TensorId like, ByteView initial) {
  const TensorId id = x.graph().add({.name = name, .type = x.type(like), .data = initial});
  x.around.variables.insert(id);
  return x.around.resources[name] = id;
}

}  // namespace

void branch(Expansion& x) {
  const int64_t taken =
      x.option(x.condition(x.input(0)) ? &tfl::If::then_subgraph : &tfl::If::else_subgraph);
  x.set_results(x.around.call(x.source, taken, x.inputs_from(1), x.source.name));
}

void loop(Expansion& x) {
  std::vector<TensorId> carried = x.inputs_from(0);
  for (int64_t pass = 0;; ++pass) {
    const std::string label = fmt::format("{}/{}", x.source.name, pass);
    const std::vector<TensorId> test =
        x.around.call(x.source, x.option(&tfl::While::condition), carried, label + "/condition");
    if (test.empty()) throw InputError("its condition has no result; accepted: one value");
    if (!x.condition(test[0])) break;
    carried = x.around.call(x.source, x.option(&tfl::While::body), carried, label);
  }
  x.set_results(carried);
}

void call_once(Expansion& x) {
  x.around.initializes = true;
  x.around.call(x.source, x.option(&tfl::CallOnce::subgraph), {}, x.source.name);
  x.set_results({});
}

void variable_handle(Expansion& x) {
  static_cast<void>(x.op.output_type());
  x.around.handles[x.source.outputs[0]] = variable_name(x.stored());
}

void read_resource(Expansion& x) {
  const auto variable = x.around.resources.find(resource_name(x));
  if (variable == x.around.resources.end()) {
    throw InputError("variable '{}' has no value yet; accepted: one that CALL_ONCE has assigned",
                     printable(resource_name(x)));
  }
  x.set_result(x.around.initializes ? x.around.graph.add(x.graph().tensors[variable->second])
                                    : x.read(variable->second));
}

void assign_resource(Expansion& x) {
  const std::string& name = resource_name(x);
  const TensorId value = x.input(1);
  x.set_results({});
  if (x.around.initializes) {
    const std::optional<ByteView> initial = x.around.folder.try_fold(value);
    if (!initial) throw InputError("the initial value cannot be worked out; accepted: a constant");
    add_resource(x, name, value, *initial);
    return;
  }
  if (!x.around.resources.contains(name))
    add_resource(x, name, value, x.graph().keep(Bytes(x.type(value).bytes())));
  const TensorId variable = x.around.resources[name];
  x.require_shape(value, x.shape(variable), "value");
  x.assign(variable, value);
}

}  // namespace tilesim::tflite
