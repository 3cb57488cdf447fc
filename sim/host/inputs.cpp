#include "sim/host/inputs.h"

#include <filesystem>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "sim/files/collections.h"

namespace tilesim {
namespace {

/// Both a name and a path may hold '=', so a known name wins, and then a file that exists.
std::optional<size_t> named_input(const std::string& argument, std::span<const std::string> names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (argument.starts_with(names[i] + '=')) return i;
  }
  const size_t equals = argument.find('=');
  std::error_code ignored;
  if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
    return std::nullopt;
  }
  return index_of(argument.substr(0, equals), names_of(names, std::identity()), "input");
}

InputError no_member_for(const std::string& path, std::span<const Member> members,
                         std::span<const std::string> names) {
  const auto name_of = [](const Member& one) {
    return one.name.empty() ? "no name" : printable(one.name);
  };
  return InputError(
      "{}: it has {} ({}); accepted: a single one, or arrays with the names of inputs ({})", path,
      counted(std::ssize(members), "array"), join(members, ", ", name_of),
      join(names, ", ", printable));
}

/// By the name that an array has for itself, or else in order.
void give_the_rest(std::span<const Member> unnamed, std::span<const std::string> names,
                   GivenInputs& given) {
  const size_t count =
      unnamed.size() + names.size() - std::ranges::count_if(given, std::logical_not());
  if (count > names.size()) {
    throw InputError("{} inputs are given; accepted: {} ({})", count, names.size(),
                     join(names, ", ", printable));
  }
  std::vector<GivenInput> left;
  for (const Member& member : unnamed) {
    GivenInput input = member.open();
    const size_t own = std::ranges::find(names, input.name) - names.begin();
    if (!input.name.empty() && own < names.size() && !given[own]) {
      given[own] = std::move(input);
    } else {
      left.push_back(std::move(input));
    }
  }
  for (GivenInput& input : left)
    *std::ranges::find_if(given, std::logical_not()) = std::move(input);
}

}  // namespace

GivenInput read_input(const std::string& path) {
  GivenInput given = open_array_file(path);
  if (given.reader) given.array = given.whole();
  given.reader = {};
  return given;
}

std::string input_place(const GivenInput& given, const std::string& name) {
  return fmt::format("{}, for input '{}'", given.path, printable(name));
}

GivenInputs read_inputs(std::span<const std::string> arguments,
                        std::span<const std::string> names) {
  GivenInputs given(names.size());
  const auto give = [&](size_t index, const Member& member) {
    if (given[index]) throw InputError("input '{}' is given twice", printable(names[index]));
    given[index] = member.open();
  };
  std::vector<Member> unnamed;
  for (const std::string& argument : arguments) {
    const std::optional<size_t> index = named_input(argument, names);
    const std::string path = argument.substr(index ? names[*index].size() + 1 : 0);
    const std::vector<Member> members = members_of(path);
    bool matched = false;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto member = std::ranges::find(members, names[i], &Member::name);
      if (index.value_or(i) != i || names[i].empty() || member == members.end()) continue;
      give(i, *member);
      matched = true;
    }
    if (matched) continue;
    const bool in_order =
        !index && std::ranges::count(members, "", &Member::name) == std::ssize(members);
    if (members.size() > 1 && !in_order)
      throw no_member_for(path, members, index ? names.subspan(*index, 1) : names);
    if (index) {
      give(*index, members[0]);
    } else {
      unnamed.insert(unnamed.end(), members.begin(), members.end());
    }
  }
  give_the_rest(unnamed, names, given);
  return given;
}

}  // namespace tilesim
