#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "isa/base/bytes.h"

namespace tilesim {

/// Makes the runs of a batch after the first in other processes, a chunk of runs in each. A worker
/// sends back the outputs of one run after another, and stops at the first that fails. The parent
/// makes that one again, to throw the same exception as it would have alone.
class BatchWorkers {
 public:
  /// Makes the run with this index, and gives the bytes of its outputs.
  using MakeRun = std::function<std::vector<Bytes>(int64_t)>;
  using Begin = std::function<void(int64_t)>;
  using Deliver = std::function<void(std::span<const Bytes>)>;

  /// `first` has the outputs of the first run, which show their sizes.
  BatchWorkers(MakeRun make_run, int64_t runs, std::vector<Bytes> first, size_t processes);

  /// Calls `begin` and then `deliver` for each run after the first, in order.
  void run(const Begin& begin, const Deliver& deliver);

 private:
  [[nodiscard]] int64_t first_of(size_t chunk) const;
  std::string make(size_t chunk);
  void take(size_t chunk, std::string_view sent, const Begin& begin, const Deliver& deliver);

  MakeRun make_run_;
  int64_t runs_;
  std::vector<Bytes> outputs_;
  size_t processes_;
  int64_t chunk_size_;
};

}  // namespace tilesim
