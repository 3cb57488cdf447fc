// The operators' entry points. A first phase checks for null pointers before anything else.

#include "sim/frontends/c/arguments.h"
#include "sim/frontends/c/executor.h"
#include "sim/frontends/c/status.h"

namespace tilesim::c_api {
namespace {

/// What every first phase has: its own name, and where its two results go.
struct FirstPhase {
  const char* function;
  uint64_t* workspace_size;
  tilesimOpExecutor** executor;

  template <class MakeCall>
  tilesimStatus run(std::initializer_list<Argument> arguments, MakeCall make_call) const {
    return guarded(function, [&] {
      require_given(arguments);
      require_given(
          {{"workspaceSize", workspace_size}, {"executor", static_cast<const void*>(executor)}});
      const std::string_view name = function;
      prepare(name.substr(0, name.rfind("GetWorkspaceSize")), make_call(), workspace_size,
              executor);
    });
  }

  tilesimStatus reduce(OpKind kind, const tilesimTensor* self, const tilesimIntArray* dim,
                       bool keep_dim, std::optional<tilesimDataType> dtype,
                       const tilesimTensor* out) const {
    return run({{"self", self}, {"dim", dim}, {"out", out}}, [&] {
      const View input = input_of("self", self);
      const View output = output_of("out", out);
      if (dtype && type_of("dtype", *dtype) != output.type.element) {
        throw InputError("dtype is {}; accepted: the type of out, {}",
                         name_of(type_of("dtype", *dtype)), name_of(output.type.element));
      }
      return reduction_call(kind, input, values_of("dim", dim), keep_dim, output);
    });
  }
};

}  // namespace

extern "C" {

tilesimStatus tilesimFakeQuantPerChannelAffineCachemaskGetWorkspaceSize(
    const tilesimTensor* self, const tilesimTensor* scale, const tilesimTensor* zeroPoint,
    int64_t axis, int64_t quantMin, int64_t quantMax, tilesimTensor* out, tilesimTensor* mask,
    uint64_t* workspaceSize, tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.run(
      {{"self", self}, {"scale", scale}, {"zeroPoint", zeroPoint}, {"out", out}, {"mask", mask}},
      [&] {
        return fake_quantize_call({.self = input_of("self", self),
                                   .scale = input_of("scale", scale),
                                   .zero_point = input_of("zeroPoint", zeroPoint),
                                   .axis = axis,
                                   .levels = {quantMin, quantMax},
                                   .out = output_of("out", out),
                                   .mask = output_of("mask", mask)});
      });
}

tilesimStatus tilesimAbsGetWorkspaceSize(const tilesimTensor* self, tilesimTensor* out,
                                         uint64_t* workspaceSize, tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.run({{"self", self}, {"out", out}}, [&] {
    const View input = input_of("self", self);
    return abs_call(input, output_of("out", out));
  });
}

tilesimStatus tilesimSignGetWorkspaceSize(const tilesimTensor* self, tilesimTensor* out,
                                          uint64_t* workspaceSize, tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.run({{"self", self}, {"out", out}}, [&] {
    const View input = input_of("self", self);
    const View output = output_of("out", out);
    Call call = sign_call(input, output);
    if (!output.is_quantized()) set_quantization(out, call.outputs[0].type.quantization);
    return call;
  });
}

tilesimStatus tilesimReduceSumGetWorkspaceSize(const tilesimTensor* self,
                                               const tilesimIntArray* dim, bool keepDim,
                                               tilesimDataType dtype, tilesimTensor* out,
                                               uint64_t* workspaceSize,
                                               tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.reduce(OpKind::sum, self, dim, keepDim, dtype, out);
}

tilesimStatus tilesimMeanGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimDataType dtype, tilesimTensor* out,
                                          uint64_t* workspaceSize, tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.reduce(OpKind::mean, self, dim, keepDim, dtype, out);
}

tilesimStatus tilesimAmaxGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimTensor* out, uint64_t* workspaceSize,
                                          tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.reduce(OpKind::reduce_max, self, dim, keepDim, std::nullopt, out);
}

tilesimStatus tilesimAminGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimTensor* out, uint64_t* workspaceSize,
                                          tilesimOpExecutor** executor) {
  const FirstPhase phase{__func__, workspaceSize, executor};
  return phase.reduce(OpKind::reduce_min, self, dim, keepDim, std::nullopt, out);
}

#define TILESIM_SECOND_PHASE(function)                                                         \
  tilesimStatus function(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor, \
                         tilesimStream stream) {                                               \
    return launch(__func__, workspace, workspaceSize, executor, stream);                       \
  }

TILESIM_SECOND_PHASE(tilesimFakeQuantPerChannelAffineCachemask)
TILESIM_SECOND_PHASE(tilesimAbs)
TILESIM_SECOND_PHASE(tilesimSign)
TILESIM_SECOND_PHASE(tilesimReduceSum)
TILESIM_SECOND_PHASE(tilesimMean)
TILESIM_SECOND_PHASE(tilesimAmax)
TILESIM_SECOND_PHASE(tilesimAmin)

}  // extern "C"
}  // namespace tilesim::c_api
