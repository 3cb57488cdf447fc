// Two ways of rounding differ only at or just beside a tie, which a long sum seldom meets by
// chance. There the least error in the sum changes the result too, so a missing term shows.
//
// The search needs no rule for any operator. It takes two inputs that put a result on either side
// of a tie, and bisects the way from one to the other until they differ by one level of one
// element. Then it measures small moves of that element's neighbours, and picks the set of moves
// that adds up to the rest of the way.

#include <memory>
#include <numeric>
#include <set>

#include "sim/verify/probes/moves.h"
#include "sim/verify/probes/search.h"
#include "sim/verify/probes/windows.h"

namespace tilesim::probes {
namespace {

/// The node's results before they are rounded, counted from the zero point.
using Unrounded = std::vector<double>;

class TieSearch {
 public:
  explicit TieSearch(Search& search)
      : search_(search),
        random_(search.random),
        result_(search.graph.tensors[search.node.outputs[0]].type),
        // Such an average rounds the codes themselves.
        from_zero_(!search.graph.dialect.ignores_scales ||
                   search.node.kind != OpKind::average_pool_2d),
        of_floats_(is_float(search.graph.tensors[*search.node.inputs[0]].type.element)) {}

  std::vector<Probe> run() && {
    // Earlier nodes make a tie harder to hit, and later ones may hide it.
    const bool alone = !search_.is_deep() && is_output_;
    std::vector<Found> found;
    std::map<Kind, int> turns;
    for (int round = 0; round < (alone ? 1 : 4) && search_.can_afford(kEvaluations); ++round) {
      take_samples();
      // Where ties are common, the random inputs meet them all.
      if (!rounds_ || (round == 0 && ties_met_ >= std::max<int64_t>(results_met_ / 16, 16))) break;
      // A kernel often has code of its own for the last results.
      for (const int64_t result : {result_.shape.product() - 1, int64_t{0}}) {
        for (const int tie : {0, -2, 1, -1}) aim_at(result, tie < 0, tie % 2 != 0);
      }
      if (round == 0 && !Windows::of(search_.graph, search_.node)) try_by_chance();
      for (auto& [key, one] : std::exchange(nearest_, {})) {
        one.turn = turns[key.first]++;
        found.push_back(std::move(one));
      }
    }
    std::ranges::stable_sort(found, {},
                             [](const Found& one) { return std::pair(one.turn, one.distance); });
    std::vector<Probe> probes;
    std::set<const Point*> seen;
    for (const auto& [distance, point, turn] : found) {
      if (std::ssize(probes) == search_.runs || !seen.insert(point.get()).second) continue;
      probes.push_back({"ties", search_.inputs.arrays(*point)});
    }
    return probes;
  }

 private:
  /// About as many as one tie takes.
  static constexpr int64_t kEvaluations = 48;

  struct Sample {
    Point point;
    Unrounded results;
  };
  struct Found {
    double distance = 0.25;
    std::shared_ptr<const Point> point;
    /// How many of its kind come before it.
    int turn = 0;
  };
  /// Whether the result is the first, the last or another; whether the tie is negative, and above
  /// an odd number; and the side.
  using Kind = std::tuple<int, bool, bool, int>;

  /// Also keeps the point, if it is the nearest so far to some kind of tie.
  Unrounded evaluate(const Point& point) {
    const Expectation expected = std::move(
        expect(search_.graph, search_.node, search_.operands(point), search_.machine.numerics)[0]);
    Unrounded results(expected.size());
    results_met_ += std::ssize(results);
    std::shared_ptr<const Point> kept;
    for (size_t i = 0; i < results.size(); ++i) {
      // Unlike the ideal, the middle of the range has the multiplier that the machine holds.
      const Real middle = (expected[i].low + expected[i].high) / 2;
      results[i] = static_cast<double>(middle - (from_zero_ ? zero_at(result_, i) : 0));
      const double below = std::floor(results[i]);
      const double miss = results[i] - below - 0.5;
      const bool is_rounded = expected[i].high - expected[i].low > 0.999L;
      if (!is_rounded || !(std::fabs(miss) < Found().distance)) continue;
      // Beside a tie, a float's own rounding decides, and a kernel may sum in another order.
      if (of_floats_ && miss != 0) continue;
      if (side_of(miss) == 0) ++ties_met_;
      const int place = i + 1 == results.size() ? 0 : i == 0 ? 1 : 2;
      const Kind kind{place, below < 0, std::fmod(below, 2) != 0, side_of(miss)};
      Found& nearest = nearest_[{kind, is_output_ ? 0 : std::fmod(below, 8)}];
      if (std::fabs(miss) >= nearest.distance) continue;
      if (!kept) kept = std::make_shared<const Point>(point);
      nearest = {std::fabs(miss), kept};
    }
    rounds_ |=
        std::ranges::any_of(expected, [](const Expected& one) { return one.high > one.low; });
    return results;
  }

  /// In pairs that mirror each other, so that a result takes both signs.
  void take_samples() {
    samples_.clear();
    for (const auto& [centre, spread] :
         {std::pair{0.0, 1.0}, {0.0, 1.0}, {0.0, 0.25}, {0.0, 0x1p-4}, {0.75, 0.25}}) {
      std::vector<double> fractions(search_.inputs.size());
      for (double& one : fractions)
        one = centre + spread * static_cast<double>(2 * random_.unit() - 1);
      // Were two inputs both mirrored, their product would stay the same.
      const Input& mirrored =
          search_.inputs.owner_of(random_.between(0, std::ssize(fractions) - 1));
      const bool all = centre != 0;
      for (int twice = 0; twice < 2; ++twice) {
        Point point = search_.inputs.point([&](int64_t i) { return fractions[i]; });
        Unrounded results = evaluate(point);
        samples_.push_back({std::move(point), std::move(results)});
        for (double& one : all ? std::span(fractions)
                               : std::span(fractions).subspan(mirrored.first, mirrored.size())) {
          one = -one;
        }
      }
    }
  }

  /// An elementwise result has too few operands for moves to add up, but is quickly evaluated.
  void try_by_chance() {
    const int64_t tries = std::min<int64_t>((1 << 18) / result_.shape.product(), 1 << 12);
    for (int64_t i = 0; i < tries && search_.can_afford(1); ++i) evaluate(search_.random_point());
  }

  /// One of that kind that the samples put the result on both sides of.
  std::optional<double> tie_for(int64_t result, bool negative, bool odd) {
    double low = INFINITY;
    double high = -INFINITY;
    for (const Sample& sample : samples_) {
      low = std::min(low, sample.results[result]);
      high = std::max(high, sample.results[result]);
    }
    (negative ? high : low) = negative ? std::min(high, 0.0) : std::max(low, 0.0);
    if (!std::isfinite(high - low)) return std::nullopt;
    const double offset = odd ? 1.5 : 0.5;
    const auto first = static_cast<int64_t>(std::floor((low - offset) / 2)) + 1;
    const auto last = static_cast<int64_t>(std::floor((high - offset) / 2));
    if (first > last) return std::nullopt;
    return 2 * static_cast<double>(random_.between(first, last)) + offset;
  }

  /// Takes another result if that one never gets there.
  void aim_at(int64_t result, bool negative, bool odd) {
    constexpr int kTries = 16;
    for (int tries = 0; tries < kTries && search_.can_afford(kEvaluations / 2); ++tries) {
      if (const std::optional<double> tie = tie_for(result, negative, odd)) {
        return approach({result, *tie});
      }
      result = random_.between(0, result_.shape.product() - 1);
    }
  }

  struct Aim {
    int64_t result;
    double tie;
  };
  double miss_at(const Point& point, Aim aim) { return evaluate(point)[aim.result] - aim.tie; }

  /// The sample that comes nearest to the tie from one side.
  [[nodiscard]] const Sample& beside(Aim aim, bool below) const {
    return *std::ranges::min_element(samples_, {}, [&](const Sample& sample) {
      const double miss = sample.results[aim.result] - aim.tie;
      return std::pair((miss < 0) != below, std::fabs(miss));
    });
  }

  void approach(Aim aim) {
    Point point = beside(aim, true).point;
    double miss = beside(aim, true).results[aim.result] - aim.tie;
    const Point& above = beside(aim, false).point;
    // The point stays below the tie.
    const auto move_to = [&](Point&& next) {
      const double next_miss = miss_at(next, aim);
      if (next_miss >= 0) return false;
      point = std::move(next);
      miss = next_miss;
      return true;
    };
    int64_t element = 0;
    for (int64_t end = std::ssize(point); end - element > 1;) {
      const int64_t middle = std::midpoint(element, end);
      Point next = point;
      std::copy(above.begin() + element, above.begin() + middle, next.begin() + element);
      (move_to(std::move(next)) ? element : end) = middle;
    }
    for (int64_t end = above[element]; std::abs(end - point[element]) > 1;) {
      const int64_t middle = std::midpoint(point[element], end);
      Point next = point;
      next[element] = middle;
      if (!move_to(std::move(next))) end = middle;
    }
    if (!of_floats_) refine(point, element, miss, aim);
  }

  /// Small moves near an element that each have an effect on the result.
  std::vector<Move> moves_near(const Point& start, int64_t first, double start_miss, Aim aim) {
    // Wide codes make each term of a product larger, so it takes more moves to fill the gaps.
    const size_t wanted = is_8_bit(search_.inputs.owner_of(first).type.element) ? 14 : 24;
    constexpr int kMostIdle = 24;
    constexpr int kTriesOfNewElements = 64;
    std::vector<Move> moves;
    for (int idle = 0, tries = 0; moves.size() < wanted && idle < kMostIdle && tries < 256;
         ++tries) {
      const int64_t element =
          tries == 0 ? first
                     : neighbour_of(moves.empty() ? first : random_.one_of(moves).element,
                                    search_.inputs, random_);
      // Earlier nodes may round a small move away.
      const int64_t size = random_.between(1, int64_t{2} << random_.between(0, idle / 2));
      const int64_t step = random_.between(0, 1) == 0 ? size : -size;
      // Two moves of one element add up only if all is linear, so that is the last resort.
      const bool is_taken = std::ranges::count(moves, element, &Move::element) > 0;
      if ((is_taken && tries < kTriesOfNewElements) ||
          !search_.inputs.owner_of(element).levels.contains(start[element] + step)) {
        continue;
      }
      Point next = start;
      next[element] += step;
      const double effect = miss_at(next, aim) - start_miss;
      if (effect != 0) moves.push_back({element, step, effect});
      idle += effect == 0 ? 1 : 0;
    }
    return moves;
  }

  void refine(const Point& start, int64_t element, double start_miss, Aim aim) {
    const std::vector<Move> moves = moves_near(start, element, start_miss, aim);
    bool add_up = true;
    for (const uint32_t set : nearest_sets(moves, start_miss)) {
      Point next = start;
      double miss = start_miss;
      for (size_t i = 0; i < moves.size(); ++i) {
        if (((set >> i) & 1) == 0) continue;
        shift(next, moves[i].element, moves[i].step);
        miss += moves[i].effect;
      }
      add_up &= side_of(miss_at(next, aim) - miss) == 0;
    }
    if (!add_up) wander(start, start_miss, moves, aim);
  }

  /// After a layer that rounds, moves do not add up. Each is then a chance of hitting the tie.
  void wander(Point point, double miss, std::span<const Move> moves, Aim aim) {
    constexpr int64_t kMostSteps = 128;
    for (int64_t step = 0; step < kMostSteps && side_of(miss) != 0 &&
                           search_.can_afford(kEvaluations * 4 + step * 16);
         ++step) {
      Point next = point;
      for (int twice = 0; twice < 2; ++twice) {
        const Move move = random_.one_of(moves);
        shift(next, neighbour_of(move.element, search_.inputs, random_),
              random_.between(-1, 1) * move.step);
      }
      const double next_miss = miss_at(next, aim);
      if (std::fabs(next_miss) > std::fabs(miss)) continue;
      point = std::move(next);
      miss = next_miss;
    }
  }

  void shift(Point& point, int64_t element, int64_t step) const {
    const auto [min, max] = search_.inputs.owner_of(element).levels;
    point[element] = std::clamp(point[element] + step, min, max);
  }

  Search& search_;
  Random& random_;
  const TensorType& result_;
  bool from_zero_;
  bool of_floats_;
  bool is_output_ = search_.graph.is_output(search_.node.outputs[0]);
  bool rounds_ = false;
  int64_t results_met_ = 0;
  int64_t ties_met_ = 0;
  std::vector<Sample> samples_;
  /// A later node may round a step away, so a result that it reads is kept for several remainders.
  std::map<std::pair<Kind, double>, Found> nearest_;
};

}  // namespace

std::vector<Probe> ties_for(Search& search) { return TieSearch(search).run(); }

}  // namespace tilesim::probes
