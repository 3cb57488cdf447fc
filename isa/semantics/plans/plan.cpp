#include "isa/semantics/plans/plan.h"

#include "isa/semantics/simd/arguments.h"

namespace tilesim {
namespace {

bool is_product(Opcode opcode) {
  return opcode == Opcode::mconv || opcode == Opcode::mdepthwise || opcode == Opcode::mconv_scaled;
}

}  // namespace

size_t PanelPool::SampleHash::operator()(std::string_view bytes) const {
  constexpr size_t kSample = 2048;
  const std::hash<std::string_view> hash;
  return hash(bytes.substr(0, kSample)) + 3 * hash(bytes.substr(bytes.size() / 2, kSample));
}

std::shared_ptr<const simd::Panels> PanelPool::share(simd::Panels panels) {
  auto own = std::make_shared<const simd::Panels>(std::move(panels));
  const auto [place, is_new] = by_content_.try_emplace(as_text(bytes_of(own->lines)), own);
  if (!is_new && place->second->packing == own->packing) return place->second;
  bytes_ += std::ssize(bytes_of(own->lines));
  return own;
}

Plan plan_of(const Planning& planning) {
  const Instruction& in = planning.instruction();
  if (planning.execution.kernels == nullptr || planning.target.elements() == 0) return {};
  if (is_product(in.opcode)) {
    return is_float(in.src_type) ? plan_float_matrix(planning) : plan_integer_matrix(planning);
  }
  const bool floats = is_float(in.src_type) || is_float(in.dst_type);
  return floats ? plan_float_vector(planning) : plan_integer_vector(planning);
}

bool is_held_by_plan(const Instruction& instruction, size_t read) {
  // The input, the weights, and then any partial sums.
  return is_product(instruction.opcode) && read != 0 && (read != 2 || instruction.start);
}

Plan copying(const Tile& from, const Tile& to) {
  return [copy = TileCopy(from, to)](ByteView source, uint8_t* destination) {
    copy(source.data(), destination);
    return true;
  };
}

void compute(const InstructionSemantics& semantics, const Execution& execution) {
  if (execution.kernels != nullptr) {
    const Plan plan =
        plan_of({execution, semantics.footprint(execution.instruction).write.made_dense()});
    if (plan && plan(execution.scratchpad, execution.result.data())) return;
  }
  semantics.execute(execution);
}

}  // namespace tilesim
