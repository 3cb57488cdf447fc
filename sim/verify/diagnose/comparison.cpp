#include "sim/verify/diagnose/comparison.h"

#include "isa/base/text.h"
#include "sim/verify/reference/reference.h"

namespace tilesim {

bool Tolerance::admits(Real found, Real expected, DataType type) const {
  if (!std::isfinite(found) || !std::isfinite(expected)) {
    return found == expected || (std::isnan(found) && std::isnan(expected));
  }
  return std::fabs(found - expected) <= (is_float(type) ? atol + rtol * std::fabs(expected) : lsb);
}

std::span<ComparedElement> TensorComparison::add(ByteView found, ByteView expected,
                                                 const Tolerance& tolerance) {
  const std::vector<Real> ours = stored_values({type.element, {}, copy_of(found)});
  const std::vector<Real> right = stored_values({type.element, {}, copy_of(expected)});
  for (size_t i = 0; i < ours.size(); ++i) {
    elements.push_back({.found = ours[i],
                        .expected = right[i],
                        .wrong = !tolerance.admits(ours[i], right[i], type.element)});
  }
  return std::span(elements).last(ours.size());
}

int64_t TensorComparison::wrong_count() const {
  return std::ranges::count_if(elements, &ComparedElement::wrong);
}

size_t TensorComparison::first_wrong() const {
  return std::ranges::find_if(elements, &ComparedElement::wrong) - elements.begin();
}

std::string TensorComparison::extent() const {
  return fmt::format("{} of {} elements", with_commas(wrong_count()),
                     with_commas(std::ssize(elements)));
}

std::string value_text(const TensorType& type, size_t element, Real stored) {
  if (is_float(type.element)) return fmt::format("{}", static_cast<float>(stored));
  if (type.quantization.scales.empty()) return fmt::format("{}", static_cast<int64_t>(stored));
  return fmt::format("code {}, real {:.7g}", static_cast<int64_t>(stored),
                     (stored - zero_at(type, element)) * scale_at(type, element));
}

std::string bound_text(const TensorType& type, const Expected& exact) {
  return fmt::format("real arithmetic gives {}{:.9g}{}, and rounding {:.9g} to {:.9g}",
                     type.quantization.scales.empty() ? "" : "code ", exact.ideal,
                     exact.saturated ? " (saturated)" : "", exact.low, exact.high);
}

std::string detail(std::string_view label, std::string_view text) {
  return fmt::format("{:<10}{}\n", label, text);
}

std::string first_wrong_text(const TensorComparison& comparison, std::string_view run) {
  const ComparedElement& element = comparison.elements.at(comparison.first_wrong());
  const TensorType& type = comparison.type;
  const size_t at = comparison.first_wrong() % type.shape.product();
  std::string text = detail("element", fmt::format("{}{}{}", index_text(type.shape, at),
                                                   run.empty() ? "" : ", on ", run));
  if (comparison.input) text += detail("input", value_text(*comparison.input, at, element.input));
  return text + detail("found", value_text(type, at, element.found)) +
         detail("expected", value_text(type, at, element.expected));
}

}  // namespace tilesim
