#include "compiler/import/blocks/folder.h"

#include <set>

#include "compiler/transforms/transforms.h"
#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {

Folder::Origin Folder::origin_of(TensorId id) {
  for (; listed_ < graph_.nodes.size(); ++listed_) {
    for (const TensorId result : graph_.nodes[listed_].outputs) producers_[result] = listed_;
  }
  Origin origin;
  std::set<TensorId> seen;
  for (std::vector<TensorId> open = {id}; !open.empty();) {
    const TensorId next = graph_.stored_as(open.back());
    open.pop_back();
    if (graph_.tensors[next].data || !seen.insert(next).second) continue;
    const auto producer = producers_.find(next);
    if (producer == producers_.end()) {
      origin.inputs.push_back(next);
      continue;
    }
    origin.nodes.push_back(producer->second);
    for (const std::optional<TensorId> input : graph_.nodes[producer->second].inputs) {
      if (input) open.push_back(*input);
    }
  }
  std::ranges::sort(origin.nodes);
  return origin;
}

std::optional<ByteView> Folder::try_fold(TensorId id) {
  if (const Origin origin = origin_of(id); origin.inputs.empty()) {
    for (const size_t index : origin.nodes) fold_node(graph_, graph_.nodes[index]);
  }
  return graph_.data_of(id);
}

void InliningGuard::check_limits() {
  if (depth_ < kMaxNesting && ++calls_ <= kMaxInlinedCalls) return;
  throw InputError("it does not end; accepted: up to {} calls of subgraphs, nested {} deep",
                   with_commas(kMaxInlinedCalls), kMaxNesting);
}

}  // namespace tilesim
