#pragma once

#include "sim/explore/sweep/table.h"
#include "sim/runtime/session.h"

namespace tilesim {

bool has_default_numerics(const Settings& machine);

/// What a session's outputs are judged by: labels, and the outputs under the default numerics.
struct QualityJudge {
  std::vector<int64_t> labels;
  std::optional<std::vector<Array>> reference;

  /// `file` has the contents of `path`.
  void read_labels(const Session& session, const std::string& path, ByteView file);
  /// Finds the reference. It does nothing for a program with other numerics, which cannot be
  /// undone. Of the request's limits, only that on instructions holds.
  void run_reference(const Session& session, RunRequest request = {});
  /// Empty without a reference.
  [[nodiscard]] std::optional<Quality> judge(const Session& session,
                                             std::span<const Array> outputs) const;
};

}  // namespace tilesim
