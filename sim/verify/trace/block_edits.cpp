#include "sim/verify/trace/block_edits.h"

#include <cmath>
#include <set>

namespace tilesim::trace {
namespace {

constexpr size_t kMostQuantizations = 8;
constexpr size_t kMostOtherBlocks = 16;

/// What the tensors' quantizations and the instructions' windows suggest for a block's fields.
struct BlockValues {
  std::set<int64_t> integers{0};
  std::set<double> factors{1};

  BlockValues(std::span<const TensorType> tensors, std::span<const Step> steps) {
    std::set<double> scales;
    for (const TensorType& tensor : tensors) {
      const Quantization& quantization = tensor.quantization;
      if (quantization.scales.size() != 1 || scales.size() == kMostQuantizations) continue;
      scales.insert(quantization.scale());
      integers.insert(quantization.zero_points.at(0));
    }
    std::set<int64_t> windows{1};
    for (const Step& step : steps) {
      if (definition_of(step.instruction.opcode).has(field::window_strides) && windows.size() < 4)
        windows.insert(Dims(step.instruction.window).product());
    }
    integers.insert(windows.begin(), windows.end());
    for (const double result : scales) {
      for (const double source : scales) {
        for (const int64_t window : windows)
          factors.insert(source / result / static_cast<double>(window));
        for (const double weight : scales) factors.insert(source * weight / result);
      }
    }
    std::erase_if(factors, [](double factor) {
      return std::isnan(factor) || factor <= 0x1p-30 || factor >= 0x1p30;
    });
  }
};

void add_field_edits(const BlockDecl& declared, int64_t reader, const BlockValues& pool,
                     std::vector<Edit>& edits) {
  const BlockLayout& layout = declared.block.layout();
  const std::span<const int32_t> values = declared.block.values();
  const auto keep = [&](int rank, const ParameterBlock& block, const std::string& text) {
    if (block == declared.block) return;
    BlockDecl changed = declared;
    changed.block = block;
    edits.push_back({.rank = rank,
                     .word = reader,
                     .text = fmt::format("{} in block '{}'", text, printable(declared.name)),
                     .new_block = std::move(changed)});
  };
  for (size_t i = 0; i < values.size(); ++i) {
    const BlockField& field = layout.fields[i];
    const int64_t value = values[i];
    const auto offer = [&](int rank, const std::set<int64_t>& others) {
      for (const int64_t other : others) {
        if (!field.bounds.contains(other)) continue;
        keep(rank, ParameterBlock(declared.block).set(field.name, other),
             fmt::format("{}={} in place of {}", field.name, other, value));
      }
    };
    if (field.name.ends_with("multiplier")) {
      const std::string scale =
          fmt::format("{}scale", field.name.substr(0, field.name.find("multiplier")));
      const double own = std::ldexp(static_cast<double>(value), -values[i + 1]);
      for (const double factor : pool.factors) {
        keep(kDeclared, ParameterBlock(declared.block).set_scale(scale, Scale::from_real(factor)),
             fmt::format("{}={} in place of {:.9g}", scale, factor, own));
      }
    } else {
      offer(kDeclared, pool.integers);
      offer(kUsedElsewhere, {layout.defaults[i]});
      offer(kNeighbour, {value - 1, value + 1, -value});
    }
  }
}

}  // namespace

std::vector<Edit> block_edits(const Program& program, const Code& code, std::span<const Step> steps,
                              std::span<const int64_t> words, std::span<const TensorType> tensors) {
  const BlockValues pool(tensors, steps);
  std::vector<Edit> edits;
  std::set<int64_t> left(words.begin(), words.end());
  std::set<const BlockDecl*> varied;
  std::map<std::pair<size_t, ParamRegister>, const BlockDecl*> held;
  for (const Step& step : steps) {
    const BlockDecl*& block = held[{step.core, step.instruction.params}];
    if (step.loads_block()) block = block_at(program, step.instruction.src.offset);
    const bool reads_one = !definition_of(step.instruction.opcode).block.empty();
    if ((!step.loads_block() && !reads_one) || left.erase(step.word) == 0) continue;
    if (reads_one && block != nullptr && varied.insert(block).second) {
      add_field_edits(*block, step.word, pool, edits);
    }
    if (program.blocks.size() > kMostOtherBlocks || step.instruction.params == ParamRegister::none)
      continue;
    for (const BlockDecl& other : program.blocks) {
      if (&other == block) continue;
      // A wrong address or register says more, if that is the cause.
      edits.push_back(
          {.rank = step.loads_block() ? kNeighbour : kNeighbour + 1,
           .word = step.word,
           .text = fmt::format(
               "block '{}' in p{}{}", printable(other.name),
               static_cast<int>(step.instruction.params),
               block != nullptr ? fmt::format(" in place of '{}'", printable(block->name)) : ""),
           .code = copies_from(program, code, step.word),
           .other_block = &other});
    }
  }
  return edits;
}

const BlockDecl* block_at(const Program& program, Address address) {
  const auto found = std::ranges::find(program.blocks, address, &BlockDecl::address);
  return found == program.blocks.end() ? nullptr : &*found;
}

}  // namespace tilesim::trace
