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
  SharedBytes data;  // of a constant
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

struct KernelModule {
  std::vector<OperatorDecl> operators;
  std::vector<VirtualBuffer> buffers;
  std::vector<Kernel> kernels;  // in the order in which they run

  std::vector<TensorSymbol> tensor_symbols;
  std::vector<BufferSymbol> buffer_symbols;
  std::vector<AliasDecl> aliases;
  std::vector<OpenSize> open_sizes;
};

/// Throws a std::logic_error unless every loop is in one band, maps stay within their views and
/// views within their buffers, bodies name only what their nests have, and nothing is read from a
/// buffer that is yet to be written.
void verify(const KernelModule& module);

}  // namespace tilesim
