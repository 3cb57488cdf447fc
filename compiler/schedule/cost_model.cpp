#include "compiler/schedule/cost_model.h"

#include "isa/base/limits.h"
#include "isa/encoding/codec.h"
#include "isa/timing/matrix_cost.h"
#include "isa/timing/transfer_cost.h"
#include "isa/timing/vector_cost.h"

namespace tilesim {
namespace {

struct Granules {
  const LoopNest& nest;
  const Settings& settings;

  Dims operator()(const ExpressionBody& /*body*/) const { return innermost(lanes()); }
  Dims operator()(const CopyBody& /*body*/) const { return innermost(lanes()); }
  Dims operator()(const IndexedBody& /*body*/) const {
    return innermost(settings.scratchpad.alignment);
  }
  Dims operator()(const WindowBody& /*body*/) const { return {1, 1, 1, lanes(), 1, 1}; }
  Dims operator()(const ContractionBody& body) const {
    using enum ContractionBody::Loop;
    const Settings::Matrix& array = settings.matrix;
    const bool pixels_on_rows =
        array.dataflow == Dataflow::output_stationary && !body.across_groups;
    const int64_t strip = pixels_on_rows ? array.rows : array.pixel_block * array.pixel_block;
    Dims granules = Dims::filled(nest.extents.size(), 1);
    granules[kRow] = array.pixel_block;
    granules[kColumn] = nest.extents[kRow] == 1 ? strip : array.pixel_block;
    granules[kGroup] = body.across_groups ? array.cols : 1;
    granules[kFilter] = array.cols;
    granules[kDepth] = array.rows * kSparseGroup / kept_of_four(body.sparsity);
    return granules;
  }

  [[nodiscard]] int64_t lanes() const {
    return std::max(settings.vector.lanes, settings.scratchpad.alignment);
  }
  [[nodiscard]] Dims innermost(int64_t granule) const {
    Dims granules = nest.extents;
    for (size_t loop = granules.size(); loop-- > 0;
         granule = ceil_div(granule, nest.extents[loop])) {
      granules[loop] = granule;
    }
    return granules;
  }
};

const Instruction kConvert{.opcode = Opcode::vconvert};
const Instruction kAccumulate{.opcode = Opcode::vmac};

struct TileTime {
  const LoopNest& nest;
  const Dims& size;
  const Settings& settings;
  const std::optional<ExpressionCost>& expression;
  OperandPlaces places;

  Cycles operator()(const ExpressionBody& /*body*/) const {
    return expression->compute(size, places);
  }

  Cycles operator()(const CopyBody& /*body*/) const {
    if (nest.outputs[0].direct) return {};  // a transfer does it all
    return expression->compute(size, places);
  }

  /// Each entry is a transfer of its own, and each instruction waits for the loads before it.
  Cycles operator()(const IndexedBody& /*body*/) const {
    const BufferView& table = IndexedBody::table(nest).view;
    Tile entry = table.relative().permuted(plain_order(table.rank()).part(1, table.rank()));
    for (size_t axis = 0; axis < size.size(); ++axis) {
      entry.shape[axis] = entry.strides[axis] == 0 ? 1 : size[axis];
    }
    const Route route = route_for(IndexedBody::stores(nest)            ? Access::write
                                  : table.storage == Storage::constant ? Access::constant
                                                                       : Access::read,
                                  settings);
    const Cycles each = transfer_occupancy(entry.permuted(storage_order(entry)), route, settings);
    return each * (size.product() / entry.elements()) + route.latency;
  }

  Cycles operator()(const WindowBody& body) const {
    using enum WindowBody::Loop;
    const KernelOperand& input = nest.inputs[0];
    const auto time = [&](const Instruction& instruction, const Dims& shape) {
      return vector_cycles(instruction, shape, input.view.type, settings);
    };
    const Instruction& each = body.reduction.instruction;
    const int64_t per_tap = body.kind == WindowBody::Kind::argmax ? 3 : 1;
    Dims shape = size.part(0, kTapRow);
    const Cycles results = time(kConvert, shape);
    if (!settings.vector.line_buffers || per_tap > 1) {
      return settings.vector.startup + results +
             time(each, shape) * (size[kTapRow] * size[kTapColumn] * per_tap);
    }
    for (const WindowBody::Loop loop : {kRow, kColumn}) {
      const Slide& slide = body.window.at(loop - kRow);
      const int64_t span = input.map[loop].span(size);
      // What overlaps the tile before is still held, unless it has been loaded anew.
      const bool held = (input.view.on_chip() || input.whole_in > 0) && slide.output > 1;
      shape[loop] = std::min(held ? std::min(span, size[loop] * slide.step) : span, slide.input);
    }
    return settings.vector.startup + std::max(time(each, shape), results);
  }

  Cycles operator()(const ContractionBody& body) const {
    return body.unit == Unit::matrix ? matrix_time(body) : depthwise_time(body);
  }

  [[nodiscard]] Cost one_instruction(const ContractionBody& body) const {
    using enum ContractionBody::Loop;
    const int64_t together = body.across_groups ? size[kGroup] : 1;
    const DataType type = nest.inputs[body.input].view.type;
    const MatrixWork work{
        size[kRow],
        size[kColumn],
        together * size[kFilter],
        size[kTapRow] * size[kTapColumn],
        size[kDepth],
        body.across_groups,
        body.widening || (body.packed && is_packable(*body.packed))
            ? type
            : wider(type, body.packed.value_or(nest.inputs[ContractionBody::kWeights].view.type)),
        body.sparsity};
    return matrix_cost(work, settings);
  }

  [[nodiscard]] Cycles matrix_time(const ContractionBody& body) const {
    using enum ContractionBody::Loop;
    const Cost cost = one_instruction(body);
    // The parts of a cut sum wait for each other's results.
    const Cycles hidden = nest.is_split(size) ? Cycles(0) : cost.overlap;
    return (cost.total() - hidden) * (size[kBatch] * (body.across_groups ? 1 : size[kGroup]));
  }

  [[nodiscard]] Cycles depthwise_time(const ContractionBody& body) const {
    using enum ContractionBody::Loop;
    const Dims shape = size.part(0, nest.extents[kFilter] == 1 ? kFilter : kTapRow);
    const int64_t per_tap = is_float(nest.inputs[body.input].view.type) ? 2 : 1;
    // Clearing, the bias and a 64-bit scale take about four more.
    return vector_time(kAccumulate, shape, nest.locals[0].type) *
           (size[kTapRow] * size[kTapColumn] * per_tap + 4);
  }

  [[nodiscard]] Cycles vector_time(const Instruction& instruction, const Dims& shape,
                                   DataType type) const {
    return settings.vector.startup + vector_cycles(instruction, shape, type, settings);
  }
};

}  // namespace

CostModel::CostModel(const Kernel& kernel, const Settings& settings)
    : kernel_(kernel),
      settings_(settings),
      granules_(std::visit(Granules{kernel.nest, settings}, kernel.body)) {
  const auto* contraction = std::get_if<ContractionBody>(&kernel.body);
  on_matrix_unit_ = contraction != nullptr && contraction->unit == Unit::matrix;
  for (size_t i = 0; i < std::min<size_t>(kernel.nest.operands(), 64); ++i) {
    if (kernel.nest.operand(i).view.on_chip()) resident_ |= uint64_t{1} << i;
  }
  if (const auto* body = std::get_if<ExpressionBody>(&kernel.body)) {
    expression_.emplace(kernel.nest, *body, settings);
  } else if (std::holds_alternative<CopyBody>(kernel.body)) {
    using enum ExpressionBody::Place;
    const DataType type = kernel.nest.outputs[0].view.type;
    const ExpressionBody move{{{kConvert, {output, 0, type}, {{input, 0, type}}}}};
    expression_.emplace(kernel.nest, move, settings);
  }
}

Cycles CostModel::compute(const Dims& size, OperandPlaces places) const {
  return std::visit(TileTime{kernel_.nest, size, settings_, expression_, places}, kernel_.body);
}

int64_t CostModel::instructions(const Dims& size) const {
  using enum ContractionBody::Loop;
  if (const auto* body = std::get_if<ExpressionBody>(&kernel_.body)) {
    return std::ssize(body->operations) + (body->reduction ? 1 : 0);
  }
  const auto* body = std::get_if<ContractionBody>(&kernel_.body);
  if (body == nullptr) return 1;
  if (!on_matrix_unit_) return size[kTapRow] * size[kTapColumn] + 3;
  return size[kBatch] * (body->across_groups ? 1 : size[kGroup]);
}

Cycles CostModel::fill(const Dims& size) const {
  if (!on_matrix_unit_ || !settings_.matrix.pipelined || kernel_.nest.is_split(size)) return {};
  return TileTime{kernel_.nest, size, settings_, expression_}
      .one_instruction(std::get<ContractionBody>(kernel_.body))
      .overlap;
}

Cycles CostModel::latency() const {
  return on_matrix_unit_ && settings_.matrix.pipelined ? settings_.matrix.startup : Cycles(0);
}

bool CostModel::takes(const Dims& size) const {
  if (std::holds_alternative<WindowBody>(kernel_.body)) return size.product() <= kMaxTileElements;
  const LoopNest& nest = kernel_.nest;
  return std::ranges::all_of(nest.locals, [&](const LocalBuffer& local) {
    return !local.place || !nest.is_split(size) || local.bytes_for(size) <= local.place->size();
  });
}

bool CostModel::skewed() const {
  return std::holds_alternative<ExpressionBody>(kernel_.body) ||
         std::holds_alternative<CopyBody>(kernel_.body);
}

bool CostModel::splits_freely() const {
  return !on_matrix_unit_ || settings_.schedule.overlap_loads;
}

IssueCycles::IssueCycles(const Settings& settings) {
  const auto fetch = [&](Opcode opcode) {
    return Cycles(ceil_div(encoding_of(opcode).words, settings.sequencer.words_per_cycle));
  };
  // A transfer has a signal and a wait on either side, and an address to move.
  transfer = fetch(Opcode::load) + Cycles(5);
  arithmetic = fetch(Opcode::mconv) + Cycles(1);
  reload = route_for(Access::constant, settings).latency + Cycles(4);
}

Cycles transfer_cycles(std::array<Tile, 2> memory_and_chip, const Route& route,
                       const Settings& settings) {
  merge_axes(memory_and_chip);
  const Tile& tile = memory_and_chip[0];
  if (tile.elements() == 0) return {};
  const Cycles rows(tile.elements() / tile.shape.back());
  return std::max(transfer_occupancy(tile, route, settings), rows + settings.dma.startup);
}

}  // namespace tilesim
