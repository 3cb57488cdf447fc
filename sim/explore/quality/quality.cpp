#include "sim/explore/quality/quality.h"

#include <cmath>

#include "isa/types/elements.h"

namespace tilesim {
namespace {

/// `bytes` holds one tensor of the type after another.
std::vector<double> real_values(const TensorType& type, ByteView bytes) {
  if (is_float(type.element)) {
    const std::vector<float> values = decode_floats(type.element, bytes);
    return {values.begin(), values.end()};
  }
  const std::vector<int64_t> codes = decode_integers(type.element, bytes);
  std::vector<double> values(codes.begin(), codes.end());
  const auto& [scales, zero_points, axis] = type.quantization;
  const int64_t inner =
      scales.size() > 1 ? type.shape.part(axis + 1, type.shape.size()).product() : 1;
  for (size_t i = 0; !scales.empty() && i < values.size(); ++i) {
    const size_t channel = i / inner % scales.size();
    values[i] = (values[i] - static_cast<double>(zero_points[channel])) * scales[channel];
  }
  return values;
}

/// NaN is the lowest score.
bool lower(double a, double b) { return a < b || (std::isnan(a) && !std::isnan(b)); }

/// An output of one element, such as that of an arg-max, is its own prediction.
bool same_prediction(std::span<const double> a, std::span<const double> b) {
  if (a.size() == 1) return !lower(a[0], b[0]) && !lower(b[0], a[0]);
  return std::ranges::max_element(a, lower) - a.begin() ==
         std::ranges::max_element(b, lower) - b.begin();
}

/// How many classes come before this one.
int64_t rank_of(std::span<const double> scores, size_t label) {
  int64_t rank = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    rank +=
        (i < label ? !lower(scores[i], scores[label]) : lower(scores[label], scores[i])) ? 1 : 0;
  }
  return rank;
}

void judge_predictions(std::span<const double> scores, std::span<const double> reference,
                       size_t classes, std::span<const int64_t> labels, Quality& quality) {
  double first = 0;
  double among_five = 0;
  for (size_t i = 0; i < scores.size() / classes; ++i) {
    const std::span<const double> own = scores.subspan(i * classes, classes);
    if (!same_prediction(own, reference.subspan(i * classes, classes))) {
      ++quality.changed_predictions;
    }
    if (labels.empty()) continue;
    const int64_t rank = rank_of(own, labels[i]);
    first += rank == 0 ? 1 : 0;
    among_five += rank < 5 ? 1 : 0;
  }
  if (labels.empty()) return;
  quality.top1 = 100 * first / static_cast<double>(labels.size());
  quality.top5 = 100 * among_five / static_cast<double>(labels.size());
}

}  // namespace

Scores scores_of(const Program& program) {
  const std::vector<const TensorDecl*> outputs = program.tensors_with(TensorRole::output);
  Scores scores;
  if (outputs.empty()) return scores;
  const Dims& shape = outputs[0]->type.shape;
  for (const int64_t size : shape) scores.classes = size > 1 ? size : scores.classes;
  scores.per_run = shape.product() / scores.classes;
  return scores;
}

Quality quality_of(const Program& program, std::span<const Array> outputs,
                   std::span<const Array> reference, std::span<const int64_t> labels) {
  const std::vector<const TensorDecl*> declared = program.tensors_with(TensorRole::output);
  Quality quality;
  double signal = 0;
  double noise = 0;
  for (size_t output = 0; output < outputs.size(); ++output) {
    const TensorType& type = declared[output]->type;
    const std::vector<double> found = real_values(type, outputs[output].data);
    const std::vector<double> wanted = real_values(type, reference[output].data);
    if (output == 0) judge_predictions(found, wanted, scores_of(program).classes, labels, quality);

    const size_t size = size_of(type.element);
    for (size_t i = 0; i < found.size(); ++i) {
      if (std::isfinite(wanted[i])) signal += wanted[i] * wanted[i];
      const auto bytes = [&](const Array& all) {
        return std::span(all.data).subspan(i * size, size);
      };
      if (std::ranges::equal(bytes(outputs[output]), bytes(reference[output]))) continue;
      ++quality.changed_outputs;
      const double error = found[i] - wanted[i];
      noise += std::isnan(error) ? HUGE_VAL : error * error;
    }
  }
  quality.snr_db = noise == 0 ? HUGE_VAL : 10 * std::log10(signal / noise);
  return quality;
}

}  // namespace tilesim
