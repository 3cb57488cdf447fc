#include "compiler/schedule/fusion/stripes.h"

namespace tilesim {
namespace {

bool all_move_alike(const ByLoop<std::optional<Cut>>& a, const ByLoop<std::optional<Cut>>& b) {
  return move_alike(a[kOuter], b[kOuter]) && move_alike(a[kInner], b[kInner]);
}

/// Whether no instruction reads the input once the output has been written.
bool is_done_with(const ExpressionBody& body, size_t input, size_t output) {
  bool written = false;
  for (const auto& [primitive, result, sources, table] : body.operations) {
    const auto reads = [&](ExpressionBody::Reference source) {
      return source.place == ExpressionBody::Place::input && source.position == input;
    };
    if (written && std::ranges::any_of(sources, reads)) return false;
    written |= result.place == ExpressionBody::Place::output && result.position == output;
  }
  return !body.reduction;
}

class StripeMaker {
 public:
  StripeMaker(Fusion& fusion, const ScheduleContext& context, size_t first,
              std::span<const CutOperand> operands)
      : fusion_(fusion),
        context_(context),
        first_(first),
        end_(first + fusion.members.size()),
        operands_(operands) {}

  bool run() {
    fusion_.stripes.reserve(operands_.size());
    for (size_t kernel = first_; GroupMember & member : fusion_.members)
      member.operands.reserve(context_.nest(kernel++).operands());
    return std::ranges::all_of(operands_, [&](const CutOperand& one) { return add(one); }) &&
           has_whole_halos();
  }

 private:
  /// What the members so far do with a stripe's present buffer.
  struct Coverage {
    int64_t written = 0;
    bool in_parts = false;
    int64_t read_high = INT64_MIN;
  };

  [[nodiscard]] const LoopNest& nest(OperandId id) const {
    return context_.nest(first_ + id.member);
  }
  [[nodiscard]] const BufferView& view_of(OperandId id) const {
    return nest(id).operand(id.operand).view;
  }
  [[nodiscard]] bool takes_all(const CutOperand& one) const {
    const BufferView& view = view_of(one.id);
    return view.relative().bytes() == context_.module.buffers[one.buffer].bytes &&
           view.is_gapless();
  }

  bool add(const CutOperand& operand) {
    const auto& [id, buffer, cuts] = operand;
    const auto& [outer, inner] = cuts;
    if (outer && inner && outer->span == inner->span) return false;
    const size_t index = stripe_for(operand);
    Stripe& stripe = fusion_.stripes[index];
    Coverage& coverage = coverage_[index];
    fusion_.members[id.member].operands.push_back({index, inner ? inner->low : 0});
    stripe.last = id.member;
    if (!all_move_alike(stripe.cuts, cuts)) return false;
    for (const GroupLoopIndex loop : {kOuter, kInner}) include(stripe.cuts[loop], cuts[loop]);
    if (nest(id).is_output(id.operand)) {
      coverage.written += view_of(id).relative().bytes();
      coverage.in_parts |= view_of(id).relative().bytes() < stripe.buffer_bytes;
      ++stripe.writers;
      stripe.last_writer = id.member;
      if (!stripe.transient) add_store(id);
    } else {
      if (!stripe.first_reader) stripe.first_reader = id.member;
      if (inner) coverage.read_high = std::max(coverage.read_high, inner->high);
    }
    if (stripe.writers == 0) return true;
    // Only the inner loop keeps a halo. And a stripe has only what the group itself has written.
    const bool began_earlier = context_.uses[buffer].writers[0] < first_;
    return (!stripe.cuts[kOuter] || stripe.cuts[kOuter]->halo() == 0) &&
           !(began_earlier && stripe.first_reader);
  }

  /// A buffer that is written has one. Readers of another share one if they move alike.
  size_t stripe_for(const CutOperand& operand) {
    const auto& [id, buffer, cuts] = operand;
    const std::vector<size_t>& writers = context_.uses[buffer].writers;
    const auto writer = std::ranges::lower_bound(writers, first_);
    const bool is_written = writer != writers.end() && *writer < end_;
    const auto serves = [&](const Stripe& stripe) {
      return stripe.buffer == operand.buffer &&
             (is_written || (!stripe.gathered_for && all_move_alike(stripe.cuts, operand.cuts)));
    };
    const size_t index = std::ranges::find_if(fusion_.stripes, serves) - fusion_.stripes.begin();
    if (index < fusion_.stripes.size()) return index;

    const bool transient = context_.is_transient(buffer, first_, end_);
    if (const std::optional<size_t> reused = in_place_of(operand, transient)) {
      fusion_.stripes[*reused].buffer = buffer;
      fusion_.stripes[*reused].transient = transient;
      return *reused;
    }
    const auto wants_all = [&](const CutOperand& other) {
      return other.buffer == operand.buffer && takes_all(other) &&
             all_move_alike(other.cuts, operand.cuts);
    };
    const bool gathers =
        !is_written && !takes_all(operand) && std::ranges::none_of(operands_, wants_all);
    fusion_.stripes.push_back({.buffer = buffer,
                               .buffer_bytes = context_.module.buffers[buffer].bytes,
                               .cuts = cuts,
                               .first = id.member,
                               .gathered_for = gathers ? std::optional(id) : std::nullopt,
                               .transient = transient});
    coverage_.emplace_back();
    return index;
  }

  /// The stripe of an input that an elementwise result can overwrite, if there is one. A result
  /// that may turn out to be resident keeps its own.
  [[nodiscard]] std::optional<size_t> in_place_of(const CutOperand& result, bool transient) const {
    const size_t kernel = first_ + result.id.member;
    const LoopNest& loops = nest(result.id);
    const auto* body = std::get_if<ExpressionBody>(&context_.split[kernel].body);
    if (body == nullptr || !loops.is_output(result.id.operand) || !takes_all(result) ||
        context_.uses[result.buffer].writers.size() > 1 ||
        (!transient && context_.may_live_on_chip(result.buffer))) {
      return std::nullopt;
    }
    const BufferView& view = view_of(result.id);
    for (size_t input = 0; input < loops.inputs.size(); ++input) {
      const BufferView& other = loops.inputs[input].view;
      const size_t index = fusion_.stripe_index({result.id.member, input});
      const Stripe& stripe = fusion_.stripes[index];
      const auto buffer_of = [](const KernelOperand& one) { return one.view.buffer; };
      const bool is_last_use = stripe.transient && stripe.buffer == other.buffer &&
                               context_.uses[other.buffer].readers.back() == kernel &&
                               std::ranges::count(loops.inputs, other.buffer, buffer_of) == 1;
      if (is_last_use && !stripe.rolls() && all_move_alike(stripe.cuts, result.cuts) &&
          stripe.buffer_bytes == view.relative().bytes() &&
          size_of(other.type) == size_of(view.type) &&
          other.relative().as(view.type) == view.relative() &&
          is_done_with(*body, input, result.id.operand - loops.inputs.size())) {
        return index;
      }
    }
    return std::nullopt;
  }

  /// What a later member changes in place is stored only then.
  void add_store(OperandId id) {
    const Tile own = view_of(id).relative();
    std::erase_if(fusion_.stores, [&](OperandId earlier) {
      const Tile other = view_of(earlier).relative();
      return view_of(earlier).buffer == view_of(id).buffer && other.address == own.address &&
             other.extent().end == own.extent().end && view_of(id).is_gapless();
    });
    fusion_.stores.push_back(id);
  }

  /// Whether each halo has been written throughout by the time that it moves.
  [[nodiscard]] bool has_whole_halos() const {
    for (size_t i = 0; const Stripe& stripe : fusion_.stripes) {
      const auto [written, in_parts, read_high] = coverage_[i++];
      if (!stripe.rolls() || stripe.writers == 0) continue;
      // Writers of parts may be level only as far as a reader has asked.
      if (written < stripe.buffer_bytes ||
          (in_parts && read_high < stripe.cuts[kInner].value().high))
        return false;
    }
    return true;
  }

  Fusion& fusion_;
  const ScheduleContext& context_;
  size_t first_;
  size_t end_;
  std::span<const CutOperand> operands_;
  std::vector<Coverage> coverage_;  // by stripe
};

}  // namespace

bool add_stripes(Fusion& fusion, const ScheduleContext& context, size_t first,
                 std::span<const CutOperand> operands) {
  return StripeMaker(fusion, context, first, operands).run();
}

}  // namespace tilesim
