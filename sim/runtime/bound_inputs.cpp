#include "sim/runtime/bound_inputs.h"

#include "sim/runtime/random_inputs.h"
#include "sim/runtime/session.h"

namespace tilesim {
namespace {

void add_given(Batch& batch, const TensorDecl& tensor, GivenInput& given, const Notify& notify) {
  const TensorType& type = tensor.type;
  const std::string place = input_place(given, tensor.name);
  with_context(place, [&] {
    // A wrong shape is the first thing to say.
    if (given.raw || Batch::accepts(type.shape, given.array.shape)) {
      convert_exactly(given, type);
      const std::string found = given.description();
      if (const std::optional<std::string> change = convert_reals(given, type)) {
        if (!notify) {
          throw InputError("found {}; accepted: {}, since converting would round the values", found,
                           describe(type.element, type.shape));
        }
        notify(fmt::format("{}: {}", place, *change));
      }
    }
    batch.add(type, std::move(given.array), given.reader);
  });
}

}  // namespace

BoundInputs bind_inputs(const Program& program, GivenInputs& given, const Notify& notify,
                        bool values) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  bool any_data = false;
  for (size_t i = 0; i < inputs.size(); ++i) any_data = any_data || (given[i] && !inputs[i]->fixed);

  BoundInputs bound;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorDecl& tensor = *inputs[i];
    const TensorType& type = tensor.type;
    if (std::optional<GivenInput>& input = given[i]) {
      add_given(bound.batch, tensor, *input, notify);
    } else if (tensor.fixed || type.bytes() == 0) {
      bound.batch.add(type, {type.element, type.shape, tensor.fixed.value_or(Bytes())});
    } else if (any_data) {
      throw InputError("input '{}' ({}) is missing; accepted: all inputs, or none for random data",
                       printable(tensor.name), describe(type.element, type.shape));
    } else if (values) {
      bound.batch.add(type, random_input(tensor, i));
      bound.random = true;
    }
  }
  return bound;
}

std::vector<std::string> misfits(const Program& program, GivenInputs given) {
  const std::vector<const TensorDecl*> inputs = program.tensors_with(TensorRole::input);
  std::vector<std::string> reasons;
  Batch batch;
  for (size_t i = 0; i < inputs.size(); ++i) {
    try {
      if (std::optional<GivenInput>& input = given[i])
        add_given(batch, *inputs[i], *input, [](const std::string&) {});
    } catch (const InputError& error) {
      reasons.emplace_back(error.what());
    }
  }
  return reasons;
}

void Session::bind_inputs(const Notify& notify, bool values) {
  if (values) require_values();
  values = values || program_->offload;
  inputs_ = std::make_shared<BoundInputs>(tilesim::bind_inputs(*program_, given_, notify, values));
}

}  // namespace tilesim
