// Random and edge values, chosen from the types of the inputs.

#include <cfloat>
#include <functional>

#include "isa/base/units.h"
#include "isa/types/elements.h"
#include "isa/types/float_limits.h"
#include "sim/verify/probes/search.h"

namespace tilesim::probes {
namespace {

using Reals = std::vector<Real>;

/// An input as the first operator that reads it sees it.
struct Use {
  TensorType type;
  std::optional<Bounds> range;
  /// Centred values that this operator scales to half-way between two codes, or nearest to that.
  Reals ties;

  [[nodiscard]] bool floats() const { return is_float(type.element) && !range; }
  [[nodiscard]] Bounds codes() const { return range ? *range : bounds_of(type.element); }
  [[nodiscard]] Real highest() const {
    if (!floats()) return codes().max;
    return limits_of(type.element).largest();
  }
  [[nodiscard]] Real lowest() const { return floats() ? -highest() : codes().min; }
  /// The smallest value above zero.
  [[nodiscard]] Real step() const {
    return floats() ? limits_of(type.element).least_subnormal() : 1;
  }
};

std::vector<float> output_scales(const Graph& graph, const Node& node) {
  if (node.kind == OpKind::fake_quantize && graph.data_of(*node.inputs.at(1))) {
    return decode_floats(graph.tensors[*node.inputs[1]].type.element,
                         *graph.data_of(*node.inputs[1]));
  }
  const std::vector<float>& scales = graph.tensors[node.outputs.at(0)].type.quantization.scales;
  return scales.empty() ? std::vector<float>{1} : scales;
}

Reals ties_of(const TensorType& type, std::span<const float> output_scales) {
  constexpr size_t kMostScales = 16;
  constexpr int64_t kEachSide = 16;
  Reals ties;
  for (const float scale : output_scales.first(std::min(output_scales.size(), kMostScales))) {
    if (is_float(type.element)) {
      for (int64_t code = -8 * kEachSide; code < 8 * kEachSide; code += 3) {
        const float tie = (static_cast<float>(code) + 0.5F) * scale;
        ties.insert(ties.end(),
                    {tie, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)});
      }
      continue;
    }
    const Real ratio = Real{scale_at(type, 0)} / scale;
    std::vector<std::pair<Real, int64_t>> misses;
    for (int64_t value = 1; value <= (size_of(type.element) == 1 ? UINT8_MAX : INT16_MAX);
         ++value) {
      misses.emplace_back(std::fabs(value * ratio - std::floor(value * ratio) - 0.5L), value);
    }
    std::ranges::partial_sort(misses, misses.begin() + kEachSide);
    for (const auto& [miss, value] : std::span(misses).first(kEachSide)) {
      ties.insert(ties.end(), {static_cast<Real>(value), static_cast<Real>(-value)});
    }
  }
  return ties;
}

Use use_of(const Graph& graph, const Input& input) {
  const bool is_scaled = input.reader != nullptr && input.size() > 0 && !input.range;
  return {input.type, input.range,
          is_scaled ? ties_of(input.type, output_scales(graph, *input.reader)) : Reals{0, 1}};
}

bool is_product(const Node& node) {
  return node.kind == OpKind::mul || node.kind == OpKind::batch_matmul;
}

class Prober {
 public:
  Prober(const Graph& graph, const Inputs& inputs, uint64_t seed)
      : inputs_(inputs.all()),
        multiplies_(std::ranges::any_of(graph.nodes, is_product)),
        random_(seed) {
    for (const Input& input : inputs_) {
      uses_.push_back(use_of(graph, input));
      largest_ = std::max(largest_, input.size());
    }
  }

  std::vector<Probe> run() && {
    add_every_code();
    add("the lowest value", 1, [](const Place& at) { return at.use.lowest(); });
    add("the highest value", 1, [](const Place& at) { return at.use.highest(); });
    add("zeros", 1, [](const Place& at) { return at.zero; });
    add("extremes", runs_for(256), [&](const Place& at) { return extreme(at); });
    add("values around zero", runs_for(256),
        [&](const Place& at) { return at.zero + between(-2, 2) * at.use.step(); });
    add("ties", runs_for(256), [&](const Place& at) { return at.zero + one_of(at.use.ties); });
    // A sum is at a tie if one term is and the others are zero.
    add("ties among zeros", runs_for(256), [&](const Place& at) {
      return at.zero + (between(0, 1 << (at.run % 4 + 1)) == 0 ? one_of(at.use.ties) : 0);
    });
    if (multiplies_) {
      add("round values", runs_for(1024),
          [&](const Place& at) { return at.zero + round_value(at); });
    }
    add("negative values", runs_for(64),
        [&](const Place& at) { return at.zero - std::fabs(spread(at, 0)) - at.use.step(); });
    add("positive values", runs_for(64),
        [&](const Place& at) { return at.zero + std::fabs(spread(at, 0)) + at.use.step(); });
    add("zeros and ones", 1, [&](const Place& at) { return at.zero + between(0, 1); });
    return random("random values", std::max<int64_t>(4, runs_for(16384)));
  }

  std::vector<Probe> random(std::string_view kind, int64_t runs) {
    // Narrower ranges keep long sums from saturating.
    add(kind, runs, [&](const Place& at) { return at.zero + spread(at, at.run % 4); });
    return std::move(probes_);
  }

 private:
  struct Place {
    const Use& use;
    Real zero;
    int64_t run;
    size_t input;
    int64_t element;
  };

  [[nodiscard]] int64_t runs_for(int64_t elements) const {
    constexpr int64_t kMostRuns = 64;
    return std::min(ceil_div(elements, largest_), kMostRuns);
  }

  int64_t between(int64_t low, int64_t high) { return random_.between(low, high); }
  Real one_of(const Reals& values) { return random_.one_of(values); }

  /// A centred value. Each `narrowing` takes the range about a quarter of the way to nothing.
  Real spread(const Place& at, int64_t narrowing) {
    const Real unit = random_.unit();
    if (at.use.floats()) return std::ldexp(2 * unit - 1, static_cast<int>(6 - 3 * narrowing));
    const Real value = at.use.lowest() + unit * (at.use.highest() - at.use.lowest() + 1) - at.zero;
    if (at.use.range) return std::floor(value);
    const int64_t bits = 8 * size_of(at.use.type.element);
    return std::floor(std::ldexp(value, static_cast<int>(-narrowing * (bits - 2) / 3)));
  }

  /// A centred value with few bits set. Products of such values meet ties far more often.
  Real round_value(const Place& at) {
    const int64_t bits = at.use.floats() ? 6 : 8 * size_of(at.use.type.element);
    return std::ldexp(static_cast<Real>(between(-7, 7)),
                      static_cast<int>(between(0, std::min<int64_t>(bits, 32) - 3)));
  }

  Real extreme(const Place& at) {
    const Use& use = at.use;
    if (use.floats()) {
      return one_of({use.lowest(), use.highest(), -kRealInfinity, kRealInfinity, NAN, 0, -0.0L,
                     use.step(), -1, 1});
    }
    return one_of({use.lowest(), use.lowest() + 1, use.highest() - 1, use.highest(), at.zero});
  }

  /// Of 8 bits. An odd stride visits them all, and another one for each input varies the pairs.
  void add_every_code() {
    if (std::ranges::none_of(uses_, [](const Use& use) { return is_8_bit(use.type.element); })) {
      return;
    }
    add("every code", ceil_div(int64_t{256}, largest_), [&](const Place& at) -> Real {
      if (!is_8_bit(at.use.type.element)) return at.zero + spread(at, 2);
      const int64_t position = at.run * at.use.type.shape.product() + at.element;
      return at.use.lowest() + (position * (1 + 36 * at.input) + at.input * (position / 256)) % 256;
    });
  }

  static Bytes encode(const Use& use, Reals values) {
    const DataType type = use.type.element;
    if (!use.floats()) {
      for (Real& value : values) value = std::clamp(value, use.lowest(), use.highest());
    }
    Bytes bytes(values.size() * size_of(type));
    if (is_float(type)) {
      encode_floats(type, std::vector<float>(values.begin(), values.end()), bytes);
    } else {
      encode_integers(type, std::vector<int64_t>(values.begin(), values.end()), bytes);
    }
    return bytes;
  }

  void add(std::string_view kind, int64_t runs, const std::function<Real(const Place&)>& value) {
    for (int64_t run = 0; run < runs; ++run) {
      Probe& probe = probes_.emplace_back(
          Probe{runs == 1 ? std::string(kind) : fmt::format("{} ({} of {})", kind, run + 1, runs)});
      for (size_t input = 0; input < uses_.size(); ++input) {
        const TensorType& type = uses_[input].type;
        const std::optional<ByteView>& fixed = inputs_[input].fixed;
        Reals values(fixed ? 0 : type.shape.product());
        for (int64_t i = 0; i < std::ssize(values); ++i) {
          values[i] = value({uses_[input], zero_at(type, i), run, input, i});
        }
        probe.inputs.push_back(
            {type.element, type.shape, fixed ? copy_of(*fixed) : encode(uses_[input], values)});
      }
    }
  }

  const std::vector<Input>& inputs_;
  bool multiplies_;
  std::vector<Use> uses_;
  int64_t largest_ = 1;
  Random random_;
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> edge_values_for(const Graph& graph, const Inputs& inputs) {
  return Prober(graph, inputs, inputs.seed).run();
}

std::vector<Probe> random_values_for(const Graph& graph, const Inputs& inputs, int64_t count) {
  if (count <= 0) return {};
  return Prober(graph, inputs, ~inputs.seed).random("further random values", count);
}

}  // namespace tilesim::probes
