#pragma once

// What lowering makes of a model: kernels over virtual buffers, without tile sizes or addresses.

#include <map>

#include "compiler/kernel/body.h"
#include "compiler/kernel/loop_nest.h"
#include "isa/program/program.h"

namespace tilesim {

/// It is dense. The schedule decides whether it stays on chip instead of in memory.
struct VirtualBuffer {
  std::string name;
  Storage storage;
  int64_t bytes;
  SharedBytes data;  // of a constant, or what a variable holds at first

  [[nodiscard]] bool is_variable() const { return storage == Storage::memory && !data.empty(); }
};

/// Where a kernel comes from. Origins sort in the order in which they were lowered.
struct KernelOrigin {
  size_t owner = 0;  // among the module's operators
  size_t node = 0;   // among the graph's nodes

  friend auto operator<=>(KernelOrigin, KernelOrigin) = default;
};

/// "op3.weights"
std::string qualified_name(size_t owner, std::string_view name);

/// Why nodes cannot be compiled. A stage notes the reason and goes on, so that the user learns of
/// them all at once.
using Failures = std::map<KernelOrigin, std::string>;

/// The reason for a node that passes `kMaxTileInstructions`.
std::string too_many_instructions();

struct Kernel {
  KernelOrigin origin;
  LoopNest nest;
  KernelBody body;
};

/// The program declares these, so that the host, a dump and the sanitizer can find them.
struct TensorSymbol {
  TensorDecl declaration;  // without its place
  BufferView view;
};
struct BufferSymbol {
  std::string name;
  BufferView view;
  size_t owner;
};

/// With several cores, who else touches a buffer.
enum class Sharing : uint8_t {
  own,
  /// It lies in memory, and is complete after one stage.
  shared,
  /// It lies in memory, and another core may change it between two reads.
  rewritten
};

/// What makes a module one core's part of a model.
struct CorePart {
  struct Buffer {
    BufferId whole;  // in the model's module
    Sharing sharing;
    /// If it is only part of that.
    std::optional<Share> share;
  };
  struct Turn {
    size_t stage;
    size_t task;  // among the core's
    /// How many are at work meanwhile. If several, the program declares the stage as one group.
    size_t cores;
  };

  size_t core = 0;
  std::vector<Buffer> buffers;
  std::vector<Turn> turns;  // by kernel
};

struct KernelModule {
  std::vector<OperatorDecl> operators;
  std::vector<VirtualBuffer> buffers;
  std::vector<Kernel> kernels;  // in the order in which they run

  std::vector<TensorSymbol> tensor_symbols;
  std::vector<BufferSymbol> buffer_symbols;
  std::vector<AliasDecl> aliases;
  std::vector<OpenSize> open_sizes;
  ModelCut cut;
  std::optional<CorePart> part;

  /// No group has kernels of two tasks.
  [[nodiscard]] size_t task_of(size_t kernel) const { return part ? part->turns[kernel].task : 0; }
  /// A part of one of its buffers, as one of the model's.
  [[nodiscard]] PartDecl in_dump(PartDecl bytes) const;
};

/// Throws a std::logic_error unless every loop is in one band, maps stay within their views and
/// views within their buffers, bodies name only what their nests have, and nothing is read from a
/// buffer that is yet to be written.
void verify(const KernelModule& module);

}  // namespace tilesim
