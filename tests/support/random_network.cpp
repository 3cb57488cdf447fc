#include "tests/support/random_network.h"

#include "isa/layout/axis_order.h"
#include "sim/runtime/random_inputs.h"
#include "tests/support/coding.h"

namespace tilesim::test {
namespace {

using enum DataType;

class NetworkMaker {
 public:
  explicit NetworkMaker(uint64_t seed) : random_(seed), floats_(seed % 3 == 0) {}

  Model make() && {
    const Dims shape = {random_.one_of({1, 1, 2, 3}), random_.between(5, 19),
                        random_.between(2, 11), random_.one_of({1, 3, 8, 17, 32})};
    results_ = {input(shape)};
    using Step = TensorId (NetworkMaker::*)(TensorId);
    for (int64_t left = random_.between(2, 7); left > 0; --left) {
      const auto step = random_.one_of<Step>(
          {&NetworkMaker::convolve, &NetworkMaker::convolve, &NetworkMaker::depthwise,
           &NetworkMaker::pool, &NetworkMaker::join, &NetworkMaker::join, &NetworkMaker::broadcast,
           &NetworkMaker::concatenate, &NetworkMaker::pad, &NetworkMaker::softmax,
           &NetworkMaker::attend, &NetworkMaker::mean, &NetworkMaker::transpose,
           &NetworkMaker::slice});
      const bool branches = random_.between(0, 4) == 0;
      results_.push_back((this->*step)(branches ? any_result() : results_.back()));
    }
    for (const TensorId id : std::span(results_).subspan(1, results_.size() - 2)) {
      if (random_.between(0, 5) == 0) model_.graph.outputs.push_back(id);
    }
    return std::move(model_);
  }

 private:
  [[nodiscard]] TensorType type_for(const Dims& shape, float scale = 0.05F) const {
    return floats_ ? TensorType{float32, shape} : quantized(int8, shape, scale);
  }
  [[nodiscard]] Dims shape_of(TensorId id) const { return model_.type(id).shape; }
  TensorId input(const Dims& shape) {
    return floats_ ? add_random(model_, type_for(shape)) : model_.input(type_for(shape));
  }
  TensorId weights(const Dims& shape) {
    return floats_ ? add_random(model_, type_for(shape), true)
                   : model_.constant(type_for(shape, 0.002F));
  }
  TensorId any_result() { return results_[random_.between(0, std::ssize(results_) - 1)]; }
  /// One that copies codes has the scale of its input.
  TensorId like(const std::string& op, const std::vector<TensorId>& inputs, const Dims& shape,
                const NodeOptions& options = {}) {
    TensorType type = model_.type(inputs[0]);
    type.shape = shape;
    return model_.node(op, inputs, type, options);
  }

  /// Sets the rows and the columns of `shape` to those of the result.
  Sliding slide(Dims& shape, const Sliding::Pair& taps, bool dilates) {
    Sliding sliding{.same_padding = random_.between(0, 2) > 0};
    for (size_t axis = 0; axis < 2; ++axis) {
      sliding.step.at(axis) = random_.one_of({1, 1, 2, 3});
      sliding.dilation.at(axis) = dilates ? random_.one_of({1, 1, 2}) : 1;
      sliding.same_padding |= (taps.at(axis) - 1) * sliding.dilation.at(axis) >= shape[axis + 1];
    }
    for (size_t axis = 0; axis < 2; ++axis) {
      const int64_t lost =
          sliding.same_padding ? 0 : (taps.at(axis) - 1) * sliding.dilation.at(axis);
      shape[axis + 1] = ceil_div(shape[axis + 1] - lost, sliding.step.at(axis));
    }
    return sliding;
  }
  Sliding::Pair taps() { return {random_.one_of({1, 1, 2, 3, 5}), random_.one_of({1, 1, 3})}; }
  Activation activation() { return random_.between(0, 1) == 0 ? Activation() : Activation{0, 6}; }

  TensorId convolve(TensorId x) {
    Dims shape = shape_of(x);
    const Sliding::Pair window = taps();
    const Sliding sliding = slide(shape, window, true);
    const int64_t depth = std::exchange(shape[3], random_.one_of({2, 8, 20, 32}));
    return model_.node("CONV_2D", {x, weights({shape[3], window[0], window[1], depth})},
                       type_for(shape), {ConvAttributes{sliding}, activation()});
  }

  TensorId depthwise(TensorId x) {
    Dims shape = shape_of(x);
    const Sliding::Pair window = taps();
    const Sliding sliding = slide(shape, window, true);
    return model_.node("DEPTHWISE_CONV_2D", {x, weights({1, window[0], window[1], shape[3]})},
                       type_for(shape), {ConvAttributes{sliding}, activation()});
  }

  TensorId pool(TensorId x) {
    Dims shape = shape_of(x);
    const Sliding::Pair window = taps();
    const Sliding sliding = slide(shape, window, false);
    return like(random_.one_of({"MAX_POOL_2D", "AVERAGE_POOL_2D"}), {x}, shape,
                PoolAttributes{window, sliding});
  }

  /// With the earliest result that has its shape, which may be itself.
  TensorId join(TensorId x) {
    const TensorId other =
        *std::ranges::find(results_, shape_of(x), [&](TensorId id) { return shape_of(id); });
    return model_.node(random_.one_of({"ADD", "MUL", "SUB"}), {x, other}, type_for(shape_of(x)));
  }

  TensorId broadcast(TensorId x) {
    Dims shape = shape_of(x);
    for (size_t axis = 0; const int64_t size : shape_of(x))
      shape[axis++] = random_.one_of({int64_t{1}, size});
    return model_.node("ADD", {x, input(shape)}, type_for(shape_of(x)));
  }

  TensorId concatenate(TensorId x) {
    const int64_t axis = random_.between(0, 3);
    Dims shape = shape_of(x);
    Dims part = shape;
    shape[axis] += part[axis] = random_.between(1, 4);
    const TensorId given = input(part);
    const TensorId other =
        model_.node("ABS", {given}, {model_.type(x).element, part, model_.type(x).quantization});
    return like("CONCATENATION", random_.one_of({std::vector{x, other}, std::vector{other, x}}),
                shape, AxisAttributes{axis});
  }

  TensorId pad(TensorId x) {
    Dims shape = shape_of(x);
    Ints amounts(8);
    for (size_t i = 2; i < amounts.size(); ++i)
      shape[i / 2] += amounts[i] = random_.one_of({0, 0, 1, 2});
    return like("PAD", {x, model_.int32s({4, 2}, amounts)}, shape);
  }

  TensorId softmax(TensorId x) {
    return model_.node("SOFTMAX", {x},
                       floats_ ? model_.type(x) : quantized(int8, shape_of(x), 1.0F / 256, -128));
  }

  /// The first two axes are the batch and the heads.
  TensorId attend(TensorId query) {
    const Dims shape = shape_of(query);
    const Dims keys = {shape[0], random_.one_of({int64_t{1}, shape[1]}), random_.between(3, 20),
                       shape[3]};
    const TensorId scores = model_.node("BATCH_MATMUL", {query, input(keys)},
                                        type_for({shape[0], shape[1], shape[2], keys[2]}, 2),
                                        MatMulAttributes{{false, true}});
    const TensorId shares = softmax(broadcast(scores));
    return model_.node("BATCH_MATMUL", {shares, input(keys)}, type_for(shape));
  }

  TensorId mean(TensorId x) {
    Dims shape = shape_of(x);
    const Ints axes = random_.one_of({Ints{1, 2}, Ints{3}, Ints{2}});
    for (const int64_t axis : axes) shape[axis] = 1;
    const TensorId means = model_.node("MEAN", {x, model_.int32s({std::ssize(axes)}, axes)},
                                       type_for(shape), ReduceAttributes{true});
    return random_.between(0, 2) == 0 ? means
                                      : model_.node("SUB", {x, means}, type_for(shape_of(x)));
  }

  TensorId transpose(TensorId x) {
    const Ints order = random_.one_of({Ints{0, 2, 1, 3}, Ints{0, 1, 3, 2}, Ints{1, 0, 2, 3}});
    return like("TRANSPOSE", {x, model_.int32s({4}, order)}, in_order(shape_of(x), Dims(order)));
  }

  TensorId slice(TensorId x) {
    Dims shape = shape_of(x);
    Ints begin(4);
    const int64_t axis = random_.between(1, 3);
    begin[axis] = random_.between(0, shape[axis] / 2);
    shape[axis] =
        random_.between(ceil_div(shape[axis] - begin[axis], 2), shape[axis] - begin[axis]);
    return like("SLICE",
                {x, model_.int32s({4}, begin), model_.int32s({4}, {shape.begin(), shape.end()})},
                shape);
  }

  Random random_;
  bool floats_;
  Model model_;
  std::vector<TensorId> results_;
};

}  // namespace

Model random_network(uint64_t seed) { return NetworkMaker(seed).make(); }

std::vector<Array> random_inputs_of(const Model& model) {
  std::vector<Array> inputs;
  inputs.reserve(model.graph.inputs.size());
  for (const TensorId id : model.graph.inputs) inputs.push_back(random_array(model.type(id), id));
  return inputs;
}

}  // namespace tilesim::test
