// A maximum depends on one element of its window, so a kernel that skips some is right on nearly
// all inputs.

#include <cfloat>
#include <numeric>

#include "sim/verify/probes/search.h"
#include "sim/verify/probes/windows.h"

namespace tilesim::probes {
namespace {

using Kind = Windows::Kind;

/// Sets the inputs that have as many elements as the operand. That is all that it takes if only
/// elementwise operators come between them.
class Planting {
 public:
  Planting(Search& search, const Windows& windows) : search_(search), windows_(windows) {
    const int64_t size = search.graph.tensors[*search.node.inputs[0]].type.shape.product();
    const TensorId operand = search.graph.stored_as(*search.node.inputs[0]);
    const bool is_input = std::ranges::count(search.graph.inputs, operand) > 0;
    for (const Input& input : search.inputs.all()) {
      if (is_input ? input.id == operand : search.depends_on(input) && input.size() == size) {
        planted_.push_back(&input);
      }
    }
  }

  void add_to(std::vector<Probe>& probes) {
    if (planted_.empty()) return;
    const double natural = windows_.kind() == Kind::smallest ? -1 : 1;
    for (const double sign : {natural, -natural}) {
      add(probes, sign, {windows_.size() - 1});
      add(probes, sign, {0});
    }
    // From here on the windows take different positions. A sum has few turns, since its ties show
    // any term that is missing.
    constexpr int64_t kRunsForSums = 4;
    const int64_t left = search_.runs - std::ssize(probes);
    const int64_t runs = windows_.kind() == Kind::sum ? std::min(left, kRunsForSums) : left;
    const std::vector<int64_t> all =
        windows_.positions(runs * windows_.count(), search_.machine.scratchpad.alignment);
    // Further runs move each position on to other windows.
    constexpr int64_t kFewestRuns = 16;
    const int64_t needed = ceil_div(std::ssize(all), windows_.count());
    for (int64_t run = 0; run < std::min({runs, std::max(needed, kFewestRuns), std::ssize(all)});
         ++run) {
      std::vector<int64_t> positions(std::min(windows_.count(), std::ssize(all)));
      for (int64_t i = 0; i < std::ssize(positions); ++i) {
        positions[i] = all[(run + i * needed) % std::ssize(all)];
      }
      add(probes, natural, positions);
    }
  }

 private:
  /// The windows take the positions in turn, from the last window back.
  void add(std::vector<Probe>& probes, double sign, const std::vector<int64_t>& positions) {
    Point point = search_.random_point();
    const double rest = windows_.kind() == Kind::sum ? 0 : -sign;
    for (const Input* input : planted_) {
      const std::span levels = std::span(point).subspan(input->first, input->size());
      for (int64_t i = 0; i < std::ssize(levels); ++i) levels[i] = input->level(i, rest);
      for (int64_t count = windows_.count(), i = 0; i < count; ++i) {
        const int64_t element = windows_.element(count - 1 - i, positions[i % positions.size()]);
        levels[element] = input->level(element, sign);
      }
    }
    probes.push_back({"lone extremes", search_.inputs.arrays(point)});
  }

  Search& search_;
  const Windows& windows_;
  std::vector<const Input*> planted_;
};

/// Makes one element of a computed operand stand out, whatever computes it. Random inputs are added
/// up, each weighted by how far it raised that element. The element then gains from all of them,
/// while the others get only their noise.
class Steering {
 public:
  Steering(Search& search, const Windows& windows)
      : search_(search), windows_(windows), signs_(search.inputs.size()) {
    constexpr int64_t kMostPositions = 12;
    const int64_t most = std::min(kMostPositions, search.runs / 2);
    for (const int64_t position : windows.positions(most, search.machine.scratchpad.alignment)) {
      goals_.push_back({windows.count() - 1, position});
      if (windows.count() > 1 && goals_.size() < 4) goals_.push_back({0, position});
    }
    for (uint64_t& bits : signs_) bits = search.random.bits();
  }

  void add_to(std::vector<Probe>& probes) {
    // Around zero; to one side, for even functions; small, in case the others saturate; and with
    // the first input on the other side, for even functions of a difference.
    for (const auto& [centre, spread] : {std::pair{Centre{0, 0}, 0.25},
                                         {{0.5, 0.5}, 0.25},
                                         {{0, 0}, 0x1p-5},
                                         {{-0.5, 0.5}, 0.25}}) {
      if (goals_.empty() || !search_.can_afford(kSamples + std::ssize(kShapes))) return;
      sample(centre, spread);
      std::erase_if(goals_, [&](const Goal& goal) {
        const std::optional<Point> point = reach(goal, centre);
        if (point) probes.push_back({"a lone extreme", search_.inputs.arrays(*point)});
        return point.has_value();
      });
    }
  }

 private:
  static constexpr int kSamples = 64;
  /// A gain, and whether to take the cube, which silences the inputs that are only noise.
  static constexpr auto kShapes = std::to_array<std::pair<double, bool>>(
      {{1, true}, {0.125, true}, {4, false}, {1, false}, {0.25, false}, {0x1p-5, false}});

  struct Centre {
    double of_first;
    double of_others;
  };

  /// From a function that gives each element's distance from the centre.
  template <class Offset>
  [[nodiscard]] Point around(Centre centre, Offset offset) const {
    const int64_t first = search_.inputs.owner_of(0).size();
    return search_.inputs.point(
        [&](int64_t i) { return (i < first ? centre.of_first : centre.of_others) + offset(i); });
  }

  struct Goal {
    int64_t window;
    int64_t position;
    /// By how much each sample raised the element above the mean of its window.
    std::array<double, kSamples> rises{};
  };

  /// The first operand, negated if the node looks for the smallest.
  std::vector<Real> operand_at(const Point& point) {
    std::vector<Real> values =
        stored_values(array_in(search_.graph, *search_.node.inputs[0], search_.operands(point)));
    for (Real& value : values) {
      if (!std::isfinite(value)) value = 0;
      if (windows_.kind() == Kind::smallest) value = -value;
    }
    return values;
  }

  void sample(Centre centre, double spread) {
    for (int sample = 0; sample < kSamples; ++sample) {
      const std::vector<Real> values = operand_at(around(
          centre, [&](int64_t i) { return ((signs_[i] >> sample) & 1) != 0 ? spread : -spread; }));
      std::map<int64_t, Real> means;
      for (Goal& goal : goals_) {
        const auto [mean, is_new] = means.try_emplace(goal.window);
        for (int64_t size = windows_.size(), i = 0; is_new && i < size; ++i) {
          mean->second += values[windows_.element(goal.window, i)] / size;
        }
        const Real value = values[windows_.element(goal.window, goal.position)];
        goal.rises.at(sample) = static_cast<double>(value - mean->second);
      }
    }
  }

  /// The weighted sum of the samples, with elements from -1 to 1.
  [[nodiscard]] std::vector<double> direction_of(const Goal& goal) const {
    const double mean = std::accumulate(goal.rises.begin(), goal.rises.end(), 0.0) / kSamples;
    std::vector<double> direction(signs_.size());
    double largest = DBL_MIN;
    for (size_t i = 0; i < signs_.size(); ++i) {
      for (int sample = 0; sample < kSamples; ++sample) {
        direction[i] +=
            static_cast<double>((signs_[i] >> sample) & 1) * (goal.rises[sample] - mean);
      }
      largest = std::max(largest, std::fabs(direction[i]));
    }
    for (double& value : direction) value /= largest;
    return direction;
  }

  /// The point in that direction at which the element leads by most, if it leads anywhere.
  std::optional<Point> reach(const Goal& goal, Centre centre) {
    if (!search_.can_afford(std::ssize(kShapes))) return std::nullopt;
    const std::vector<double> direction = direction_of(goal);
    const int64_t element = windows_.element(goal.window, goal.position);
    std::optional<Point> best;
    Real widest = 0;
    for (const auto& [gain, cubed] : kShapes) {
      Point point = around(centre, [&](int64_t i) {
        return gain * direction[i] * (cubed ? direction[i] * direction[i] : 1);
      });
      const std::vector<Real> values = operand_at(point);
      Real lead = kRealInfinity;
      for (int64_t size = windows_.size(), i = 0; i < size; ++i) {
        const int64_t other = windows_.element(goal.window, i);
        if (other != element) lead = std::min(lead, values[element] - values[other]);
      }
      if (lead <= widest) continue;
      widest = lead;
      best = std::move(point);
    }
    return best;
  }

  Search& search_;
  const Windows& windows_;
  /// For each element of the inputs, a bit for each sample.
  std::vector<uint64_t> signs_;
  std::vector<Goal> goals_;
};

}  // namespace

std::vector<Probe> lone_extremes_for(Search& search) {
  const Windows windows = Windows::of(search.graph, search.node).value();
  std::vector<Probe> probes;
  if (search.is_deep() && windows.kind() != Kind::sum && search.can_afford(1)) {
    Steering(search, windows).add_to(probes);
  }
  Planting(search, windows).add_to(probes);
  return probes;
}

}  // namespace tilesim::probes
