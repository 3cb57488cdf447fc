#include "sim/sweep/labels.h"

#include <cstring>
#include <filesystem>
#include <map>

#include "isa/base/foreign_files.h"
#include "isa/base/text.h"
#include "isa/data/elements.h"
#include "sim/files/npy.h"

namespace tilesim {
namespace {

constexpr std::string_view kSpace = " \t\r";

struct Labels {
  std::vector<int64_t> in_order;
  std::map<std::string, int64_t> by_name;
};

/// So that "cat.jpg" stands for "inputs/cat.npy".
std::string stem_of(std::string_view path) { return std::filesystem::path(path).stem(); }

std::string_view without_trailing_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

void add_line(std::string_view line, Labels& labels) {
  const size_t start = line.find_last_of(kSpace) + 1;
  const std::optional<int64_t> label = parse_integer(line.substr(start));
  const std::string_view name = without_trailing_space(line.substr(0, start));
  if (!label || !(name.empty() ? labels.by_name.empty() : labels.in_order.empty())) {
    throw InputError("found '{}'; accepted: a class's number on every line, or a file and a number",
                     printable(line.substr(0, 60)));
  }
  if (name.empty()) return labels.in_order.push_back(*label);
  if (!labels.by_name.emplace(stem_of(name), *label).second) {
    throw InputError("'{}' has a label already", printable(name));
  }
}

Labels parse_labels(ByteView file) {
  Labels labels;
  if (as_text(file).starts_with("\x93NUMPY")) {
    const Array array = parse_npy(file);
    if (is_float(array.element)) throw InputError("found floats; accepted: integers");
    return {decode_integers(array.element, array.data)};
  }
  refuse_foreign(file, "text in UTF-8, or a .npy file");
  int64_t number = 0;
  for (const std::string_view whole : pieces(as_text(file), '\n')) {
    const std::string_view line = without_trailing_space(whole);
    ++number;
    if (!line.empty())
      with_context(fmt::format("line {}", number), [&] { add_line(line, labels); });
  }
  return labels;
}

/// Programs disagree on whether "10.npy" comes before "9.npy".
void check_order_is_plain(std::span<const std::string> files) {
  const auto doubt = std::ranges::adjacent_find(
      files, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  if (doubt == files.end()) return;
  throw InputError(
      "the order of {} and {} is in doubt; accepted: numbers of one length in their names, or "
      "lines of a file and its class",
      printable(doubt[0]), printable(doubt[1]));
}

std::vector<int64_t> in_order_of(std::span<const std::string> files, Labels labels) {
  if (labels.by_name.empty()) {
    check_order_is_plain(files);
  } else if (files.empty()) {
    throw InputError("it names files; accepted without a folder of inputs: classes alone");
  }
  for (size_t i = 0; !labels.by_name.empty() && i < files.size(); ++i) {
    const auto found = labels.by_name.find(stem_of(files[i]));
    if (found == labels.by_name.end()) throw InputError("{} has no label", printable(files[i]));
    labels.in_order.push_back(found->second);
  }
  return std::move(labels.in_order);
}

}  // namespace

std::vector<int64_t> labels_in(const std::string& path, ByteView file, Scores scores, int64_t runs,
                               std::span<const std::string> files) {
  return with_context(path, [&] {
    if (scores.classes < 2)
      throw InputError("labels need a first output with a score for each class");
    const std::vector<int64_t> labels = in_order_of(files, parse_labels(file));
    if (std::ssize(labels) != runs * scores.per_run) {
      throw InputError("found {}; accepted: {}, one for each prediction",
                       counted(std::ssize(labels), "label"), runs * scores.per_run);
    }
    for (const int64_t label : labels) {
      if (label < 0 || label >= scores.classes) {
        throw InputError("a label is {}; accepted: 0 to {}", label, scores.classes - 1);
      }
    }
    return labels;
  });
}

}  // namespace tilesim
