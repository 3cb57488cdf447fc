#include "compiler/problems.h"

#include "compiler/operators/registry.h"

namespace tilesim {

void Problems::add(const Node& node, const std::string& reason) {
  const auto same = std::ranges::find_if(
      groups_, [&](const Group& group) { return group.op == node.op && group.reason == reason; });
  Group& group = same != groups_.end() ? *same : groups_.emplace_back(Group{node.op, reason});
  group.nodes.push_back(node.name);
}

void Problems::add_unknown(const Node& node) {
  any_unknown_ = true;
  add(node, "this operator is not supported");
}

void Problems::report() const {
  if (groups_.empty()) return;
  std::string text = "the model cannot be compiled:";
  for (const auto& [op, reason, nodes] : groups_) {
    const std::string more = nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "";
    text += fmt::format("\n  {} at '{}'{}: {}", printable(op), printable(nodes[0]), more, reason);
  }
  if (any_unknown_) {
    text += "\nsupported operators: " + join(operator_table(), ", ", &Operator::name);
  }
  throw InputError("{}", text);
}

}  // namespace tilesim
