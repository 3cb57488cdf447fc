#include "sim/frontends/cpp/user_instruction.h"

#include "isa/config/setting_table.h"
#include "isa/types/tensor.h"

namespace tilesim {
namespace {

constexpr std::array<std::string_view, 3> kTileNames = {"dst", "src", "src2"};

api::Tile shown(const Tile& tile) {
  return {tile.address.value,
          std::string(name_of(tile.type)),
          {tile.shape.begin(), tile.shape.end()},
          {tile.strides.begin(), tile.strides.end()}};
}

/// Within these limits, working out its extent cannot overflow.
Tile checked(const api::Tile& tile) {
  const auto all_in = [](const std::vector<int64_t>& values, Bounds bounds) {
    return std::ranges::all_of(values, [&](int64_t value) { return bounds.contains(value); });
  };
  if (tile.shape.empty() || tile.shape.size() > kMaxRank ||
      tile.strides.size() != tile.shape.size() || !all_in(tile.shape, {1, kMaxTileElements}) ||
      !all_in(tile.strides, kInt32Bounds) || !signed_bounds(48).contains(tile.address)) {
    throw InputError(
        "its footprint has a tile at {:#x} of shape {} and strides {}; accepted: 1 to {} axes, "
        "each with a size from 1 to {} and a 32-bit stride",
        tile.address, bracketed(tile.shape), bracketed(tile.strides), kMaxRank, kMaxTileElements);
  }
  const auto type = static_cast<DataType>(index_of(tile.type, kDataTypeNames, "type"));
  return {Space::scratchpad, Address(tile.address), type, Dims(tile.shape), Dims(tile.strides)};
}

/// What the user's functions see of an instruction.
template <class Interface>
class View : public Interface {
 public:
  explicit View(const Instruction& instruction)
      : user(user_instruction(instruction.opcode)), instruction_(instruction) {}

  [[nodiscard]] api::Tile tile(const std::string& name) const override {
    const std::array tiles = {instruction_.dst_tile(), instruction_.src_tile(),
                              instruction_.src2_tile()};
    const Names names = Names(kTileNames).first(1 + user.definition.sources);
    return shown(tiles.at(index_of(name, names, "tile")));
  }

  [[nodiscard]] int64_t value(const std::string& name) const override {
    const size_t index = index_of(name, names_of(user.operands, &Field::name), "operand");
    return user.operands[index].get(instruction_, 0);
  }

  const UserInstruction& user;

 private:
  const Instruction& instruction_;
};

/// The user's exceptions, and ours about their use of a view, become errors that name the row.
template <class Action>
decltype(auto) calling(const UserInstruction& user, Action action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError("{}: {}", user.row.mnemonic, error.what());
  }
}

Footprint footprint(const Instruction& instruction) {
  const View<api::Operands> view(instruction);
  const api::Instruction& definition = view.user.definition;
  if (!definition.footprint) {
    Footprint tiles = binary_footprint(instruction);
    tiles.reads.resize(definition.sources);
    return tiles;
  }
  return calling(view.user, [&] {
    const api::Footprint given = definition.footprint(view);
    Footprint tiles{checked(given.write)};
    for (const api::Tile& tile : given.reads) tiles.reads.push_back(checked(tile));
    return tiles;
  });
}

void check(const Instruction& instruction) {
  const View<api::Operands> view(instruction);
  if (view.user.definition.check) calling(view.user, [&] { view.user.definition.check(view); });
  (void)footprint(instruction);
}

class TimingView final : public View<api::Timing> {
 public:
  TimingView(const Instruction& instruction, const Settings& settings)
      : View(instruction), settings_(settings) {}

  [[nodiscard]] int64_t setting(const std::string& key) const override {
    static const auto keys = names_of(setting_table(), &Setting::key);
    const std::string text = setting_table()[index_of(key, keys, "setting")].get(settings_);
    if (text == "true" || text == "false") return text == "true" ? 1 : 0;
    if (const std::optional<int64_t> number = parse_integer(text)) return *number;
    throw InputError("the setting {} is '{}'; accepted here: a whole number", key, text);
  }

 private:
  const Settings& settings_;
};

Cost cost(const Instruction& instruction, const Settings& settings) {
  constexpr int64_t kMost = int64_t{1} << 40;
  const TimingView view(instruction, settings);
  const auto [startup, work, macs] = calling(view.user, [&] {
    const api::Cost given = view.user.definition.cost(view);
    if (given.startup < 0 || given.work < 1 || given.macs < 0 ||
        std::max({given.startup, given.work, given.macs}) > kMost) {
      throw InputError("its cost has startup {}, work {} and macs {}; accepted: 0, 1 and 0 to 2^40",
                       given.startup, given.work, given.macs);
    }
    return given;
  });

  // What reports need follows from the tiles. The largest is taken to go through the lanes.
  Cost result{.startup = Cycles(startup), .work = Cycles(work), .macs = macs};
  Footprint tiles = footprint(instruction);
  tiles.reads.push_back(tiles.write);
  for (const Tile& tile : tiles.reads) result.scratchpad_bytes += tile.bytes();
  const int64_t cells = settings.matrix.rows * settings.matrix.cols;
  if (view.user.row.unit == Unit::matrix) {
    result.bound =
        std::min(static_cast<double>(macs) / static_cast<double>(cells), static_cast<double>(work));
    return result;
  }
  const Tile& largest = *std::ranges::max_element(tiles.reads, {}, &Tile::bytes);
  result.elements = largest.elements();
  result.lanes_used = std::min(largest.bytes(), work * settings.vector.lanes);
  result.bound =
      static_cast<double>(result.lanes_used) / static_cast<double>(settings.vector.lanes);
  return result;
}

/// It can reach only the footprint, so the sanitizer can trust that.
class ExecutionView final : public View<api::Execution> {
 public:
  explicit ExecutionView(const tilesim::Execution& execution)
      : View(execution.instruction),
        execution_(execution),
        tiles_(footprint(execution.instruction)) {}

  [[nodiscard]] int32_t parameter(const std::string& name) const override {
    const auto& parameters = user.definition.parameters;
    const size_t index =
        index_of(name, names_of(parameters, &api::Instruction::Parameter::name), "parameter");
    if (execution_.instruction.params == ParamRegister::none) {
      return parameters[index].default_value;
    }
    return load_as<int32_t>(&execution_.params.at(index * sizeof(int32_t)));
  }

  [[nodiscard]] std::vector<int64_t> integers(size_t read) const override {
    return execution_.integers(source(read, false));
  }
  [[nodiscard]] std::vector<float> floats(size_t read) const override {
    return execution_.floats(source(read, true));
  }

  void write(const std::vector<int64_t>& elements) override {
    const DataType type = result_type(elements.size(), false);
    const Bounds bounds = bounds_of(type);
    for (const int64_t value : elements) {
      if (bounds.contains(value)) continue;
      throw InputError("a result is {}; accepted for {}: {} to {}", value, name_of(type),
                       bounds.min, bounds.max);
    }
    encode_integers(type, elements, execution_.result);
    written = true;
  }
  void write(const std::vector<float>& elements) override {
    encode_floats(result_type(elements.size(), true), elements, execution_.result);
    written = true;
  }

  bool written = false;

 private:
  static Tile taken_as(const Tile& tile, bool floats) {
    if (is_float(tile.type) == floats) return tile;
    throw InputError("a tile of {} is used as {}", name_of(tile.type),
                     floats ? "floats" : "integers");
  }

  [[nodiscard]] Tile source(size_t read, bool floats) const {
    if (read < tiles_.reads.size()) return taken_as(tiles_.reads[read], floats);
    throw InputError("read {} is asked for, but the footprint has {}", read, tiles_.reads.size());
  }

  [[nodiscard]] DataType result_type(size_t count, bool floats) const {
    if (std::cmp_equal(count, tiles_.write.elements())) return taken_as(tiles_.write, floats).type;
    throw InputError("there are {} results; accepted: {}", count, tiles_.write.elements());
  }

  const tilesim::Execution& execution_;
  Footprint tiles_;
};

void execute(const Execution& execution) {
  ExecutionView view(execution);
  try {
    calling(view.user, [&] {
      view.user.definition.execute(view);
      if (!view.written) throw InputError("it has written no result");
    });
  } catch (const InputError& error) {
    throw Fault(Fault::Kind::bad_operand, "{}", error.what());
  }
}

}  // namespace

const InstructionSemantics kUserSemantics{check, footprint, cost, execute};

}  // namespace tilesim
