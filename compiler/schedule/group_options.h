#pragma once

#include "compiler/schedule/fusion/search.h"
#include "compiler/schedule/tiling_search.h"

namespace tilesim {

/// A way to run some kernels as one group.
struct GroupOption {
  int64_t bytes;
  CostEstimate estimate;
  std::variant<Tiling, FusionChoice> plan;
};

/// The kernel with its views on chip where their buffers are among these.
Kernel with_resident(Kernel kernel, std::span<const BufferId> resident);

/// What one search has found.
struct Answer {
  std::vector<bool> resident;  // for each of the group's buffers
  SearchBudget budget;
  std::optional<GroupOption> option;
};
/// By all that decides the options of a group, so that the repeated blocks of a model share theirs.
using Answers = std::map<std::vector<int64_t>, std::vector<Answer>>;

/// Searches the ways to run consecutive kernels as one group.
class GroupOptions {
 public:
  /// For a kernel alone.
  GroupOptions(const ScheduleContext& context, size_t kernel, Answers& answers);
  /// For a chain, which must not grow meanwhile.
  GroupOptions(const ScheduleContext& context, const Chain& chain, Answers& answers);

  [[nodiscard]] size_t first() const { return first_; }
  [[nodiscard]] size_t end() const { return end_; }
  /// The buffers that it touches, but for the transient ones.
  [[nodiscard]] std::span<const BufferId> buffers() const { return buffers_; }
  /// How much of each it touches, at least.
  [[nodiscard]] int64_t bytes_touched(size_t position) const { return touched_[position]; }

  // `resident` lists those of `buffers` that are on chip, in their order.

  /// No option has a lower score.
  [[nodiscard]] Cycles lowest_score(std::span<const BufferId> resident) const;
  std::optional<GroupOption> best(std::span<const BufferId> resident, SearchBudget budget);

 private:
  void list_buffers();
  [[nodiscard]] std::vector<int64_t> pattern() const;
  std::optional<GroupOption> search(std::span<const BufferId> resident, SearchBudget budget);

  const ScheduleContext& context_;
  size_t first_;
  size_t end_;
  std::optional<FusionSearch> fusion_;
  std::vector<BufferId> buffers_;
  std::vector<int64_t> touched_;
  Answers& all_answers_;
  std::vector<Answer>* answers_ = nullptr;  // looked up when first needed
};

}  // namespace tilesim
