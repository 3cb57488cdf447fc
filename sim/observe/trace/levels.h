#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "isa/base/units.h"

namespace tilesim {

/// Values that go up and down over time. It takes their steps in any order, and tells of each new
/// value in order of time. All begin at 0.
class Levels {
 public:
  using Changed = std::function<void(Cycles at, size_t level, int64_t value)>;

  Levels(size_t count, Changed changed)
      : values_(count), told_(count), changed_(std::move(changed)) {}

  void step(size_t level, Cycles at, int64_t by) {
    if (by != 0) steps_.push({at, level, by});
  }
  void raise(size_t level, Cycles from, Cycles until, int64_t by) {
    step(level, from, by);
    step(level, until, -by);
  }

  /// No further step may come before `horizon`.
  void settle(Cycles horizon) {
    while (!steps_.empty() && steps_.top().at < horizon) {
      const Cycles at = steps_.top().at;
      for (; !steps_.empty() && steps_.top().at == at; steps_.pop()) {
        values_[steps_.top().level] += steps_.top().by;
        stepped_.push_back(steps_.top().level);
      }
      std::ranges::sort(stepped_);
      for (const size_t level : stepped_) {
        if (values_[level] != told_[level]) changed_(at, level, told_[level] = values_[level]);
      }
      stepped_.clear();
    }
  }

 private:
  struct Step {
    Cycles at;
    size_t level;
    int64_t by;

    friend bool operator>(const Step& a, const Step& b) { return a.at > b.at; }
  };

  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps_;
  std::vector<int64_t> values_;
  std::vector<int64_t> told_;
  std::vector<size_t> stepped_;
  Changed changed_;
};

}  // namespace tilesim
