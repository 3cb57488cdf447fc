#pragma once

#include "compiler/codegen/code_builder.h"

namespace tilesim {

/// All that a tile's instructions depend on. Tiles of equal `form` have the same instructions but
/// for addresses, and those are linear in the `offsets`. So they can be trips of one loop.
struct TileSignature {
  std::vector<int64_t> form;
  std::vector<int64_t> offsets;
};

/// A loop with more tiles in a trip would be too long for the machine, so its inner ones serve.
inline constexpr int64_t kMostTilesInTrip = 256;

/// Takes the tasks of a software pipeline in the order in which they run, and emits them with a
/// loop wherever they repeat. Those that differ from their neighbours, as at an edge, are peeled
/// off.
class LoopRoller {
 public:
  /// A tile has at most one task of each kind. A trip may have any of `trip_sizes` tiles.
  LoopRoller(size_t kinds, int64_t tiles, std::vector<int64_t> trip_sizes);

  /// Whether anything can repeat. If not, signatures may be empty.
  [[nodiscard]] bool may_roll() const { return !trip_sizes_.empty(); }
  void add(size_t kind, int64_t tile, TileSignature signature);

  using EmitTask = std::function<void(size_t kind, int64_t tile)>;
  void emit(CodeBuilder& builder, const EmitTask& emit_task) const {
    emit_tasks(builder, emit_task, 0, std::ssize(tasks_));
  }

 private:
  struct Task {
    size_t kind;
    int64_t tile;
    size_t form = 0;  // equal if the forms of the signatures are
    std::vector<int64_t> offsets;
  };

  /// So many tasks, which repeat after `period` of them.
  struct Repetition {
    int64_t period = 1;
    int64_t length = 1;

    [[nodiscard]] int64_t trips() const { return length / period; }
  };

  [[nodiscard]] Repetition extend(int64_t first, int64_t period, int64_t end) const;
  [[nodiscard]] Repetition repetition_at(int64_t first, int64_t end) const;
  void emit_tasks(CodeBuilder& builder, const EmitTask& emit_task, int64_t first,
                  int64_t end) const;

  int64_t tiles_;
  std::vector<int64_t> trip_sizes_;  // rising
  std::vector<Task> tasks_;
  /// For each kind and tile, the position of its task, or -1.
  std::vector<std::vector<int64_t>> positions_;
  std::map<std::vector<int64_t>, size_t> forms_;
};

}  // namespace tilesim
