#include "sim/io/inputs.h"

#include <filesystem>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "sim/io/collections.h"

namespace tilesim {
namespace {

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

class Matcher {
 public:
  Matcher(std::span<const std::string> inputs, std::span<const std::string> initializers)
      : inputs_(inputs), names_(inputs.begin(), inputs.end()) {
    names_.insert(names_.end(), initializers.begin(), initializers.end());
    given_.resize(names_.size());
  }

  void add(const std::string& argument) {
    const std::optional<size_t> index = named_input(argument);
    if (!index) return add_all(argument);
    const std::string path = argument.substr(names_[*index].size() + 1);
    const std::vector<Member> members = members_of(path);
    const auto own = std::ranges::find(members, names_[*index], &Member::name);
    if (own == members.end() && members.size() > 1) {
      throw no_member_for(path, members, std::span(names_).subspan(*index, 1));
    }
    give(*index, own == members.end() ? members[0] : *own);
  }

  /// The rest go by the name that an array has for itself, or else in order.
  GivenInputs finish() && {
    std::vector<GivenInput> left;
    for (const Member& member : unnamed_) {
      GivenInput input = member.open();
      if (const std::optional<size_t> own = find(input.name); own && !given_[*own]) {
        given_[*own] = std::move(input);
      } else {
        left.push_back(std::move(input));
      }
    }
    const size_t free =
        std::ranges::count_if(std::span(given_).first(inputs_.size()), std::logical_not());
    if (left.size() > free) {
      throw InputError("{} inputs are given; accepted: {} ({})",
                       inputs_.size() - free + left.size(), inputs_.size(),
                       join(inputs_, ", ", printable));
    }
    for (GivenInput& input : left) {
      *std::ranges::find_if(given_, std::logical_not()) = std::move(input);
    }
    return std::move(given_);
  }

 private:
  [[nodiscard]] std::optional<size_t> find(const std::string& name) const {
    const auto found = std::ranges::find(names_, name);
    if (name.empty() || found == names_.end()) return std::nullopt;
    return found - names_.begin();
  }

  /// Both a name and a path may hold '=', so a known name wins, and then a file that exists.
  [[nodiscard]] std::optional<size_t> named_input(const std::string& argument) const {
    for (size_t i = 0; i < names_.size(); ++i) {
      if (argument.starts_with(names_[i] + '=')) return i;
    }
    const size_t equals = argument.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(argument, ignored)) {
      return std::nullopt;
    }
    return input_index(argument.substr(0, equals), inputs_, {});
  }

  void add_all(const std::string& path) {
    const std::vector<Member> members = members_of(path);
    const auto is_known = [&](const Member& member) { return find(member.name).has_value(); };
    for (const Member& member : members) {
      if (const std::optional<size_t> index = find(member.name)) {
        give(*index, member);
      } else if (member.name.empty() || members.size() == 1) {
        unnamed_.push_back(member);
      } else if (std::ranges::none_of(members, is_known)) {
        throw no_member_for(path, members, inputs_);
      }
    }
  }

  void give(size_t index, const Member& member) {
    if (given_[index]) throw InputError("input '{}' is given twice", printable(names_[index]));
    given_[index] = member.open();
  }

  std::span<const std::string> inputs_;
  std::vector<std::string> names_;  // of the inputs, and then the initializers
  GivenInputs given_;
  std::vector<Member> unnamed_;
};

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

size_t input_index(const std::string& name, std::span<const std::string> names,
                   std::span<const std::string> initializers) {
  const auto found = std::ranges::find(initializers, name);
  if (found != initializers.end()) return names.size() + (found - initializers.begin());
  return index_of(name, names_of(names, std::identity()), "input");
}

GivenInputs read_inputs(std::span<const std::string> arguments, std::span<const std::string> names,
                        std::span<const std::string> initializers) {
  Matcher matcher(names, initializers);
  for (const std::string& argument : arguments) matcher.add(argument);
  return std::move(matcher).finish();
}

}  // namespace tilesim
