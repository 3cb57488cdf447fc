#include "compiler/graph/problems.h"

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {

void Problems::add(const Node& node, const std::string& reason) {
  const auto same = std::ranges::find_if(groups_, [&](const Group& group) {
    return group.op == node.shown_op() && group.reason == reason;
  });
  Group& group =
      same != groups_.end() ? *same : groups_.emplace_back(Group{node.shown_op(), reason});
  group.nodes.push_back(node.name);
  positions_.push_back(node.position);
}

void Problems::report(const Graph* advising) const {
  if (groups_.empty()) return;
  std::string text = "the model cannot be compiled:";
  for (const auto& [op, reason, nodes] : groups_) {
    const std::string more = nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "";
    text += fmt::format("\n  {} at '{}'{}: {}", printable(op), printable(nodes[0]), more, reason);
  }
  if (std::ranges::count(groups_, kUnknownOperator, &Group::reason) > 0) {
    text += "\n`tilesim operators` lists those that are supported";
  }
  if (advising != nullptr && advising->advise) text += advising->advise(positions_);
  throw InputError("{}", text);
}

}  // namespace tilesim
