#include "sim/explore/quality/labels.h"

#include <cstring>
#include <filesystem>

#include "isa/base/text.h"
#include "sim/explore/quality/label_file.h"

namespace tilesim {
namespace {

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

std::vector<int64_t> in_order_of(std::span<const std::string> files, LabelFile labels) {
  if (labels.by_stem.empty()) {
    check_order_is_plain(files);
  } else if (files.empty()) {
    throw InputError("it names files; accepted without a folder of inputs: classes alone");
  }
  for (size_t i = 0; !labels.by_stem.empty() && i < files.size(); ++i) {
    const auto found = labels.by_stem.find(std::filesystem::path(files[i]).stem());
    if (found == labels.by_stem.end()) throw InputError("{} has no label", printable(files[i]));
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
    const std::vector<int64_t> labels = in_order_of(files, parse_labels(file, !files.empty()));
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
