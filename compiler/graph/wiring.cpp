#include "compiler/graph/wiring.h"

#include <map>
#include <set>

#include "isa/base/error.h"
#include "isa/base/text.h"

namespace tilesim {
namespace {

size_t wire_named(const Wiring& wiring, const std::string& name) {
  const std::vector<std::string>& names = wiring.names;
  const int64_t uses = name.empty() ? 0 : std::ranges::count(names, name);
  const size_t first = std::ranges::find(names, name) - names.begin();
  if (uses == 1) return first;
  if (uses > 1) {
    throw InputError("{} tensors are called '{}'; accepted: the number of one, such as '#{}'", uses,
                     printable(name), first);
  }
  if (wiring.is_numbered && name.starts_with('#')) {
    const int64_t number = parse_integer(name.substr(1)).value_or(-1);
    if (number >= 0 && number < std::ssize(names) && !names[number].empty()) return number;
  }
  // A converter joins the names of the nodes that it has fused, and reports show only the first.
  const auto begins_so = [&](const std::string& whole) { return whole.starts_with(name + ';'); };
  if (std::ranges::count_if(names, begins_so) == 1)
    return std::ranges::find_if(names, begins_so) - names.begin();
  throw InputError("the model has no tensor '{}'{}; accepted: a name from its main graph{}",
                   printable(name), suggestion(name, names_of(names, std::identity())),
                   wiring.is_numbered ? ", or '#N' for its tensor N" : "");
}

Wiring::Tensors wires_named(const Wiring& wiring, const std::vector<std::string>& names) {
  Wiring::Tensors tensors;
  for (const std::string& name : names) {
    const size_t tensor = wire_named(wiring, name);
    if (std::ranges::count(tensors, tensor) > 0)
      throw InputError("tensor '{}' is named twice; accepted: once", printable(name));
    tensors.push_back(tensor);
  }
  return tensors;
}

/// By tensor: whether the outputs depend on it by a path that passes none of `given`.
std::vector<bool> needed_wires(const Wiring& wiring, const std::set<size_t>& given) {
  std::multimap<size_t, const Wiring::Operator*> writers;
  for (const Wiring::Operator& op : wiring.operators) {
    for (const size_t tensor : op.outputs) writers.emplace(tensor, &op);
  }
  std::vector<bool> needed(wiring.names.size());
  for (Wiring::Tensors open = wiring.outputs; !open.empty();) {
    const size_t tensor = open.back();
    open.pop_back();
    if (needed[tensor]) continue;
    needed[tensor] = true;
    if (given.contains(tensor)) continue;
    for (auto [writer, end] = writers.equal_range(tensor); writer != end; ++writer) {
      open.insert(open.end(), writer->second->inputs.begin(), writer->second->inputs.end());
    }
  }
  return needed;
}

/// How many refused operators lie on the way from the inputs to each operator and tensor, at most.
class Depths {
 public:
  /// Of what depends on no input, and so can be in any part. A refused operator has none either.
  static constexpr int64_t kNone = -1;

  Depths(const Wiring& wiring, const std::set<size_t>& refused)
      : of_tensors(wiring.names.size(), kNone), is_made(wiring.names.size()) {
    for (const size_t tensor : wiring.inputs) of_tensors[tensor] = 0;
    for (const Wiring::Operator& op : wiring.operators) {
      const bool is_refused = refused.contains(of_operators.size());
      int64_t depth = kNone;
      for (const size_t tensor : op.inputs) depth = std::max(depth, of_tensors[tensor]);
      of_operators.push_back(is_refused ? kNone : depth);
      for (const size_t tensor : op.outputs) {
        of_tensors[tensor] = is_refused ? std::max<int64_t>(depth, 0) + 1 : depth;
        is_made[tensor] = !is_refused;
      }
    }
  }

  /// Whether an operator at that depth writes it.
  [[nodiscard]] bool is_made_at(size_t tensor, int64_t depth) const {
    return is_made[tensor] && of_tensors[tensor] == depth;
  }

  std::vector<int64_t> of_operators;
  std::vector<int64_t> of_tensors;
  std::vector<bool> is_made;
};

/// Each once, and by number where the name would not do.
std::vector<std::string> wire_names(const Wiring& wiring, const Wiring::Tensors& tensors) {
  std::vector<std::string> names;
  std::set<size_t> seen;
  for (const size_t tensor : tensors) {
    const std::string& name = wiring.names[tensor];
    if (name.empty() || !seen.insert(tensor).second) continue;
    const bool serves = std::ranges::count(wiring.names, name) == 1 && printable(name) == name;
    names.push_back(serves || !wiring.is_numbered ? name : fmt::format("#{}", tensor));
  }
  return names;
}

ModelCut cut_around(const Wiring& wiring, const ModelCut& made, const Depths& depths,
                    int64_t depth) {
  Wiring::Tensors from;
  Wiring::Tensors to;
  const Wiring::Tensors given = wires_named(wiring, made.from);
  const auto leaves = [&](size_t tensor) { return depths.is_made_at(tensor, depth); };
  const auto enters = [&](size_t tensor) {
    const bool is_own_input =
        std::ranges::count(wiring.inputs, tensor) > std::ranges::count(given, tensor);
    return !leaves(tensor) && !is_own_input && depths.of_tensors[tensor] != Depths::kNone;
  };
  std::ranges::copy_if(wiring.outputs, std::back_inserter(to), leaves);
  for (size_t i = 0; const Wiring::Operator& op : wiring.operators) {
    if (depths.of_operators[i++] == depth) {
      std::ranges::copy_if(op.inputs, std::back_inserter(from), enters);
    } else {
      std::ranges::copy_if(op.inputs, std::back_inserter(to), leaves);
    }
  }
  return {wire_names(wiring, from), wire_names(wiring, to)};
}

}  // namespace

Wiring part_of(Wiring whole, const ModelCut& cut) {
  const Wiring::Tensors from = wires_named(whole, cut.from);
  if (!cut.to.empty()) whole.outputs = wires_named(whole, cut.to);
  const std::set<size_t> given(from.begin(), from.end());
  const std::vector<bool> needed = needed_wires(whole, given);
  const auto must_make = [&](size_t tensor) { return needed[tensor] && !given.contains(tensor); };
  const auto name = [&](size_t tensor) { return printable(whole.names[tensor]); };

  for (Wiring::Operator& op : whole.operators) {
    const auto made = std::ranges::find_if(op.outputs, must_make);
    const auto taken = std::ranges::find_first_of(op.outputs, from);
    if (made == op.outputs.end()) {
      op = {};
    } else if (taken != op.outputs.end()) {
      throw InputError(
          "the part begins at '{}', and needs '{}' from the same operator; accepted: a part that "
          "begins at both",
          name(*taken), name(*made));
    }
  }
  for (const size_t tensor : from) {
    if (needed[tensor]) continue;
    throw InputError("the part begins at '{}', which no output needs; accepted: one before them",
                     name(tensor));
  }
  if (!from.empty()) std::erase_if(whole.inputs, std::not_fn(must_make));
  whole.inputs.insert(whole.inputs.end(), from.begin(), from.end());
  return whole;
}

SupportedPart largest_part(const Wiring& wiring, const ModelCut& made,
                           std::span<const size_t> refused) {
  const std::set<size_t> distinct(refused.begin(), refused.end());
  const Depths depths(wiring, distinct);
  std::map<int64_t, int64_t> sizes;
  for (const int64_t depth : depths.of_operators) ++sizes[depth];
  const int64_t all = std::ssize(depths.of_operators) - sizes[Depths::kNone] + std::ssize(distinct);
  sizes.erase(Depths::kNone);
  if (sizes.empty()) return {};
  const auto [depth, size] =
      *std::ranges::max_element(sizes, {}, [](auto one) { return one.second; });
  return {cut_around(wiring, made, depths, depth), size, all};
}

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,/:@%").find(c) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + join(pieces(word, '\''), "'\\''") + "'";
}

std::string flags_of(const ModelCut& cut) {
  std::vector<std::string> flags;
  for (const auto& [flag, names] : {std::pair{"--from", &cut.from}, {"--to", &cut.to}}) {
    for (const std::string& name : *names) {
      flags.push_back(flag + ((name.starts_with('-') ? "=" : " ") + shell_word(printable(name))));
    }
  }
  return join(flags, " ");
}

}  // namespace tilesim
