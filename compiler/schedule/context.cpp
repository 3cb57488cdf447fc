#include "compiler/schedule/context.h"

namespace tilesim {
namespace {

using Pattern = std::vector<int64_t>;

void add(Pattern& pattern, const Dims& values) {
  pattern.push_back(std::ssize(values));
  pattern.insert(pattern.end(), values.begin(), values.end());
}

/// All that decides a nest's room, and which steps it can take.
void add(Pattern& pattern, const LoopNest& nest, const KernelModule& module) {
  add(pattern, nest.extents);
  add(pattern, nest.reduction);
  add(pattern, {std::ssize(nest.inputs), std::ssize(nest.outputs)});
  for (size_t i = 0; i < nest.operands(); ++i) {
    const auto& [name, view, map, one_row, direct, whole_in] = nest.operand(i);
    add(pattern,
        {module.buffers[view.buffer].bytes, static_cast<int64_t>(view.storage), view.offset,
         static_cast<int64_t>(view.type), one_row ? 1 : 0, direct ? 1 : 0, whole_in});
    add(pattern, view.shape);
    add(pattern, view.strides);
    for (const auto& [terms, offset, padded, divisor] : map) {
      add(pattern, {std::ssize(terms), offset, divisor});
      for (const auto [loop, factor] : terms) add(pattern, {static_cast<int64_t>(loop), factor});
    }
  }
  for (const auto& [name, type, loops, only_if_split, place] : nest.locals) {
    add(pattern, loops);
    add(pattern, {size_of(type), only_if_split ? 1 : 0});
  }
}

/// What each instruction reads and writes decides whether it can work in place.
void add(Pattern& pattern, const ExpressionBody& body) {
  const auto add_value = [&](ExpressionBody::Reference value) {
    pattern.insert(pattern.end(),
                   {static_cast<int64_t>(value.place), static_cast<int64_t>(value.position)});
  };
  for (const auto& [primitive, result, sources, table] : body.operations) {
    add_value(result);
    std::ranges::for_each(sources, add_value);
  }
}

}  // namespace

ScheduleContext::ScheduleContext(const KernelModule& of, const Settings& machine)
    : module(of),
      settings(machine),
      uses(buffer_uses(of)),
      split(split_loops(of)),
      issue(machine),
      routes_{route_for(Access::read, machine), route_for(Access::write, machine),
              route_for(Access::constant, machine)},
      matrix_before_(1),
      vector_before_(1) {
  costs.reserve(of.kernels.size());
  std::map<Pattern, int64_t> numbers;
  for (const Kernel& kernel : split) {
    const CostModel& model = costs.emplace_back(kernel, machine);
    const Cycles whole = model.compute(kernel.nest.extents, {.resident = UINT64_MAX});
    Pattern pattern = {static_cast<int64_t>(kernel.body.index()),
                       static_cast<int64_t>(model.unit()), whole.count};
    add(pattern, kernel.nest, of);
    if (const auto* body = std::get_if<ExpressionBody>(&kernel.body)) add(pattern, *body);
    add(pattern, of.kernels[patterns.size()].nest.extents);
    patterns.push_back(numbers.try_emplace(std::move(pattern), numbers.size()).first->second);

    matrix_before_.push_back(matrix_before_.back());
    vector_before_.push_back(vector_before_.back());
    if (std::holds_alternative<CopyBody>(kernel.body)) continue;  // a transfer may do it all
    (model.unit() == Unit::matrix ? matrix_before_ : vector_before_).back() += whole;
  }
  if (!machine.schedule.keep_tensors) price.rate = 1.0 / 16;  // the large savings are ruled out
}

const Route& ScheduleContext::route_of(BufferId buffer, bool writes) const {
  const bool constant = module.buffers[buffer].storage == Storage::constant;
  return route(writes ? Access::write : constant ? Access::constant : Access::read);
}

Cycles ScheduleContext::compute(size_t kernel, const Dims& size) const {
  if (std::holds_alternative<CopyBody>(split[kernel].body)) return {};
  return costs[kernel].compute(size, {.resident = UINT64_MAX});
}

std::pair<Cycles, Cycles> ScheduleContext::unit_times(size_t first, size_t end) const {
  return std::minmax(
      {matrix_before_[end] - matrix_before_[first], vector_before_[end] - vector_before_[first]});
}

}  // namespace tilesim
