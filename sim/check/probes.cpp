#include "sim/check/probes.h"

#include <cfloat>
#include <functional>
#include <random>

#include "isa/base/units.h"
#include "isa/data/elements.h"
#include "sim/reference/reference.h"

namespace tilesim {
namespace {

using Reals = std::vector<Real>;

/// An input as the first operator that reads it sees it.
struct Use {
  TensorType type;
  /// Centred values that this operator scales to half-way between two codes, or nearest to that.
  Reals ties;

  [[nodiscard]] bool floats() const { return is_float(type.element); }
  [[nodiscard]] Real highest() const {
    if (!floats()) return bounds_of(type.element).max;
    return type.element == DataType::float16 ? 65504 : FLT_MAX;
  }
  [[nodiscard]] Real lowest() const { return floats() ? -highest() : bounds_of(type.element).min; }
  /// The smallest value above zero.
  [[nodiscard]] Real step() const {
    return !floats() ? 1 : type.element == DataType::float16 ? 0x1p-24F : FLT_TRUE_MIN;
  }
};

std::vector<float> output_scales(const Graph& graph, const Node& node) {
  if (node.op == "FAKE_QUANTIZE" && graph.data_of(*node.inputs.at(1))) {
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

Use use_of(const Graph& graph, TensorId input) {
  const TensorType& own = graph.tensors[input].type;
  for (const Node& node : graph.nodes) {
    for (const std::optional<TensorId> id : node.inputs) {
      if (!id || graph.stored_as(*id) != input || own.bytes() == 0) continue;
      const TensorType& type = graph.tensors[*id].type;
      return {type, ties_of(type, output_scales(graph, node))};
    }
  }
  return {own, {0}};
}

class Prober {
 public:
  explicit Prober(const Graph& graph) : graph_(graph) {
    for (const TensorId id : graph.inputs) {
      uses_.push_back(use_of(graph, id));
      if (!graph.data_of(id)) largest_ = std::max(largest_, uses_.back().type.shape.product());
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
    add("negative values", runs_for(64),
        [&](const Place& at) { return at.zero - std::fabs(spread(at, 0)) - at.use.step(); });
    add("positive values", runs_for(64),
        [&](const Place& at) { return at.zero + std::fabs(spread(at, 0)) + at.use.step(); });
    add("zeros and ones", 1, [&](const Place& at) { return at.zero + between(0, 1); });
    // Narrower ranges keep long sums from saturating.
    add("random values", std::max<int64_t>(4, runs_for(16384)),
        [&](const Place& at) { return at.zero + spread(at, at.run % 4); });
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

  // The engine's output is fixed by the standard; that of the distributions is not.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  Real one_of(const Reals& values) { return values[between(0, std::ssize(values) - 1)]; }

  /// A centred value. Each `narrowing` takes the range about a quarter of the way to nothing.
  Real spread(const Place& at, int64_t narrowing) {
    const Real unit = std::ldexp(static_cast<Real>(random_()), -64);
    if (at.use.floats()) return std::ldexp(2 * unit - 1, static_cast<int>(6 - 3 * narrowing));
    const Real value = at.use.lowest() + unit * (at.use.highest() - at.use.lowest() + 1) - at.zero;
    const int64_t bits = 8 * size_of(at.use.type.element);
    return std::floor(std::ldexp(value, static_cast<int>(-narrowing * (bits - 2) / 3)));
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

  static Bytes encode(DataType type, const Reals& values) {
    Bytes bytes(values.size() * size_of(type));
    if (is_float(type)) {
      encode_floats(type, std::vector<float>(values.begin(), values.end()), bytes);
      return bytes;
    }
    std::vector<int64_t> codes;
    codes.reserve(values.size());
    const auto [least, most] = bounds_of(type);
    for (const Real value : values) {
      codes.push_back(static_cast<int64_t>(std::clamp<Real>(value, least, most)));
    }
    encode_integers(type, codes, bytes);
    return bytes;
  }

  void add(std::string_view kind, int64_t runs, const std::function<Real(const Place&)>& value) {
    for (int64_t run = 0; run < runs; ++run) {
      Probe& probe = probes_.emplace_back(
          Probe{runs == 1 ? std::string(kind) : fmt::format("{} ({} of {})", kind, run + 1, runs)});
      for (size_t input = 0; input < uses_.size(); ++input) {
        const TensorType& type = uses_[input].type;
        const std::optional<ByteView>& fixed = graph_.data_of(graph_.inputs[input]);
        Reals values(fixed ? 0 : type.shape.product());
        for (int64_t i = 0; i < std::ssize(values); ++i) {
          values[i] = value({uses_[input], zero_at(type, i), run, input, i});
        }
        probe.inputs.push_back(
            {type.element, type.shape, fixed ? copy_of(*fixed) : encode(type.element, values)});
      }
    }
  }

  const Graph& graph_;
  std::vector<Use> uses_;
  int64_t largest_ = 1;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): the same every time
  std::vector<Probe> probes_;
};

}  // namespace

std::vector<Probe> probes_for(const Graph& graph) { return Prober(graph).run(); }

}  // namespace tilesim
