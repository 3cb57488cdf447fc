#include "isa/assembly/declarations.h"

#include <charconv>

#include "isa/base/file.h"
#include "isa/program/checks.h"

namespace tilesim::assembly {
namespace {

using Keys = std::vector<std::string_view>;
constexpr Bounds kSizes{0, kMaxMemoryBytes};

DataType type_of(Tokens tokens) {
  return static_cast<DataType>(choice_of(tokens, kDataTypeNames, "type"));
}

/// Whether a declaration has a type and a shape, in place of a size or an address.
bool has_shape(const Statement& statement) {
  const auto names_one = [](const Operand& operand) {
    const std::string key = operand.key ? lower_case(operand.key->text) : "";
    return key == "shape" || (key.empty() && operand.value[0].is('['));
  };
  return std::ranges::any_of(statement.operands, names_one);
}

void append_hex(Tokens tokens, Bytes& bytes) {
  const std::string digits = text_of(tokens);
  for (size_t at = 0; at < digits.size(); at += 2) {
    const char* pair = &digits[at];
    if (at + 1 == digits.size() ||
        std::from_chars(pair, pair + 2, bytes.emplace_back(), 16).ptr != pair + 2) {
      throw TextError(tokens[0], "found '{}'; accepted: pairs of hexadecimal digits",
                      printable(digits.substr(at, 2)));
    }
  }
}

Scale scale_of(Tokens tokens) {
  const auto factor = real_of<double>(tokens);
  if (factor >= -INT32_MAX && factor <= INT32_MAX) return Scale::from_real(factor);
  throw TextError(tokens[0], "the factor is {}; accepted: under 2^31 in size", factor);
}

}  // namespace

void Declarations::define(Tokens name, int64_t value, std::optional<Region> region) {
  if (name[0].kind == Token::Kind::name) symbols_.define(name[0], value, region);
}

std::optional<Address> Declarations::address(const Operands& operands) const {
  const std::optional<Tokens> tokens = operands.find("address");
  if (!tokens) return std::nullopt;
  return Address(symbols_.integer(*tokens, {0, kMaxMemoryBytes - 1}, "address"));
}

std::optional<size_t> Declarations::index_in(const Operands& operands, std::string_view key) const {
  const std::optional<Tokens> tokens = operands.find(key);
  if (!tokens) return std::nullopt;
  return symbols_.integer(*tokens, {0, INT32_MAX}, key);
}

void Declarations::constant(const Statement& statement) {
  const Operands operands(statement, Keys{"name", "value"});
  const Token& name = name_in(operands["name"]);
  const auto given = options_.defines.find(std::string(name.text));
  const int64_t own = symbols_.integer(operands["value"]);
  symbols_.define(name, given == options_.defines.end() ? own : given->second);
  if (is_name(name.text)) equates_.emplace_back(name.text);
}

void Declarations::registers(const Statement& statement) {
  if (statement.operands.empty()) throw InputError(".reg needs a name");
  for (const Operand& operand : statement.operands) {
    if (operand.key) {
      symbols_.name_register(*operand.key, name_in(operand.value));
    } else {
      symbols_.allot_register(name_in(operand.value));
    }
  }
}

void Declarations::cores(const Statement& statement) {
  const Operands operands(statement, Keys{"count"});
  builder_.set_cores(symbols_.integer(operands["count"], {1, kMaxCores}, "the number of cores"));
}

void Declarations::memory(const Statement& statement) {
  const Operands operands(statement, Keys{"bytes"});
  builder_.reserve(Space::memory, symbols_.integer(operands["bytes"], kSizes, "bytes"), Address(0));
}

Quantization Declarations::quantization(const Operands& operands) const {
  Quantization result;
  if (const std::optional<Tokens> scales = operands.find("scale")) {
    for (const Tokens scale : list_items(*scales)) result.scales.push_back(real_of<float>(scale));
  }
  const std::optional<Tokens> zeros = operands.find("zero_point");
  result.zero_points =
      zeros ? symbols_.integers(*zeros) : std::vector<int64_t>(result.scales.size());
  if (const std::optional<Tokens> axis = operands.find("axis")) {
    result.axis = symbols_.integer(*axis, kInt32Bounds, "axis");
  }
  return result;
}

std::optional<Dims> Declarations::strides_in(const Operands& operands, size_t rank,
                                             Bounds bounds) const {
  const std::optional<Tokens> tokens = operands.find("strides");
  if (!tokens) return std::nullopt;
  const std::vector<Tokens> items = list_items(*tokens);
  if (items.size() != rank) {
    throw TextError((*tokens)[0], "there are {} strides; accepted: {}, one for each axis",
                    items.size(), rank);
  }
  Dims strides;
  for (const Tokens item : items) strides.push_back(symbols_.integer(item, bounds, "this stride"));
  return strides;
}

void Declarations::tensor(const Statement& statement, TensorRole role) {
  const Operands operands(statement, Keys{"name", "type", "shape", "scale", "zero_point", "axis",
                                          "space", "address", "strides", "id", "operator", "writer",
                                          "fixed", "range", "first_writer", "transient"});
  TensorDecl tensor{.name = text_of(operands["name"]), .role = role};
  const DataType type = type_of(operands["type"]);
  tensor.type = {type, checked_shape(symbols_.integers(operands["shape"]), type),
                 quantization(operands)};
  const std::optional<Tokens> id = operands.find("id");
  tensor.id = id ? text_of(*id) : tensor.name;
  if (const std::optional<Tokens> space = operands.find("space")) {
    if (operands.find("transient"))
      throw TextError((*space)[0], "there is both a space and a transient; accepted: one of them");
    tensor.space = static_cast<Space>(choice_of(*space, kSpaceNames, "space"));
  }
  tensor.strides = strides_in(operands, tensor.type.shape.size(), {}).value_or(Dims());
  tensor.producer = index_in(operands, "operator");
  tensor.writer = operands.find("writer") ? index_in(operands, "writer") : tensor.producer;
  tensor.first_writer = index_in(operands, "first_writer");
  tensor.transient = index_in(operands, "transient");
  if (const std::optional<Tokens> fixed = operands.find("fixed")) {
    append_hex(*fixed, tensor.fixed.emplace());
  }
  if (const std::optional<Tokens> tokens = operands.find("range")) {
    const std::vector<int64_t> ends = symbols_.integers(*tokens);
    if (ends.size() != 2) {
      throw TextError((*tokens)[0], "the range has {}; accepted: [LOWEST, HIGHEST]",
                      counted(std::ssize(ends), "value"));
    }
    tensor.range = {ends[0], ends[1]};
  }
  const bool has_place = !tensor.transient;
  const Tile placed = builder_.add_tensor(std::move(tensor), address(operands));
  if (has_place)
    define(operands["name"], placed.address.value, {{placed.space, placed.extent(), placed}});
}

Tile Declarations::typed_tile(const Operands& operands, Space space) const {
  const DataType type = type_of(operands["type"]);
  const Dims shape = checked_shape(symbols_.integers(operands["shape"]), type);
  const int64_t alignment = space == Space::memory ? 1 : symbols_.alignment();
  return {space, Address(0), type, shape, padded_strides(shape, type, alignment)};
}

void Declarations::buffer(const Statement& statement) {
  const bool typed = has_shape(statement);
  const Operands operands(
      statement,
      typed ? Keys{"name", "type", "shape", "address", "operator", "space", "core", "strides"}
            : Keys{"name", "bytes", "address", "operator", "space", "core"});
  const std::optional<Tokens> named = operands.find("space");
  const Space space =
      named ? static_cast<Space>(choice_of(*named, kSpaceNames, "space")) : Space::scratchpad;
  std::optional<Tile> tile;
  if (typed) {
    tile = typed_tile(operands, space);
    tile->strides = strides_in(operands, tile->rank(), {0, INT32_MAX}).value_or(tile->strides);
  }
  // The last row keeps its padding, so that instructions may work on whole rows.
  const int64_t bytes = tile ? std::max(tile->extent().size(),
                                        tile->shape.empty() ? 0 : tile->shape[0] * tile->strides[0])
                             : symbols_.integer(operands["bytes"], {0, UINT32_MAX}, "bytes");
  const Address at =
      builder_.add_buffer(text_of(operands["name"]), bytes, address(operands),
                          index_in(operands, "operator"), space, index_in(operands, "core"));
  if (tile) tile->address = at;
  define(operands["name"], at.value, {{space, {at, at + bytes}, tile, /*is_whole_tile=*/typed}});
}

void Declarations::open_size(const Statement& statement) {
  const Operands operands(statement, Keys{"name", "value", "assumed"});
  builder_.add_open_size(
      {text_of(operands["name"]), symbols_.integer(operands["value"], {0, UINT32_MAX}, "a size"),
       operands.find("assumed") && symbols_.integer(operands["assumed"], {0, 1}, "assumed") == 1});
}

void Declarations::cut(const Statement& statement) {
  const Operands operands(statement, Keys{"from", "to"});
  if (operands.find("from")) builder_.cut().from.push_back(text_of(operands["from"]));
  if (operands.find("to")) builder_.cut().to.push_back(text_of(operands["to"]));
}

void Declarations::alias(const Statement& statement) {
  const Operands operands(statement, Keys{"name", "of"});
  builder_.add_alias(text_of(operands["name"]), text_of(operands["of"]));
}

void Declarations::group(const Statement& statement) {
  const Operands operands(statement,
                          Keys{"first", "last", "least_bytes", "scratchpad_bytes", "memory_bytes"});
  const auto index = [&](std::string_view key) -> size_t {
    return symbols_.integer(operands[key], {0, INT32_MAX}, key);
  };
  const auto bytes = [&](std::string_view key) {
    return symbols_.integer(operands[key], {0, INT64_MAX}, key);
  };
  builder_.add_group({index("first"), index("last"), bytes("least_bytes"),
                      bytes("scratchpad_bytes"), bytes("memory_bytes")});
}

void Declarations::part(const Statement& statement) {
  const Operands operands(statement, Keys{"transient", "offset", "shape", "strides", "slot",
                                          "advance", "slot_advance", "share"});
  const std::optional<Tokens> share = operands.find("share");
  const auto number = [&](std::string_view key) {
    return symbols_.integer(operands[key], {0, INT32_MAX}, key);
  };
  const auto advance = [&](std::string_view key) {
    return operands.find(key) ? symbols_.integer(operands[key], kInt32Bounds, key) : 0;
  };
  builder_.add_part(
      {.transient = static_cast<size_t>(number("transient")),
       .bytes =
           part_bytes(symbols_.integer(operands["offset"], kInt32Bounds, "offset"),
                      symbols_.integers(operands["shape"]), symbols_.integers(operands["strides"])),
       .slot = Address(symbols_.integer(operands["slot"], {0, UINT32_MAX}, "slot")),
       .advance = advance("advance"),
       .slot_advance = advance("slot_advance"),
       .share = share ? part_share(symbols_.integers(*share)) : std::nullopt});
}

void Declarations::block(const Statement& statement) {
  // The layout decides which other operands there are, so it is read first.
  Statement first_two = statement;
  first_two.operands.resize(std::min<size_t>(2, statement.operands.size()));
  Keys keys = {"name", "layout", "address"};
  const Tokens layout_name = Operands(first_two, keys)["layout"];
  const BlockLayout& layout = block_layouts()[choice_of(
      layout_name, names_of(block_layouts(), &BlockLayout::name), "block layout")];

  constexpr std::array<std::array<std::string_view, 3>, 3> kScales = {
      {{"scale", "multiplier", "shift"},
       {"src_scale", "src_multiplier", "src_shift"},
       {"src2_scale", "src2_multiplier", "src2_shift"}}};
  for (const BlockField& field : layout.fields) keys.push_back(field.name);
  for (const auto& names : kScales) {
    if (std::ranges::count(keys, names[1]) > 0) keys.push_back(names[0]);
  }
  const Operands operands(statement, keys);

  ParameterBlock block(layout);
  for (const BlockField& field : layout.fields) {
    if (const std::optional<Tokens> tokens = operands.find(field.name)) {
      block.set(field.name, symbols_.integer(*tokens, field.bounds, field.name));
    }
  }
  for (const auto& [scale, multiplier, shift] : kScales) {
    const std::optional<Tokens> tokens = operands.find(scale);
    if (!tokens) continue;
    if (operands.find(multiplier) || operands.find(shift)) {
      throw TextError((*tokens)[0], "give either {}, or {} and {}", scale, multiplier, shift);
    }
    block.set_scale(scale, scale_of(*tokens));
  }
  const Address at = builder_.add_block(text_of(operands["name"]), block, address(operands),
                                        main_line(statement.head));
  define(operands["name"], at.value, {{Space::memory, {at, at + kParamRegisterBytes}}});
}

size_t Declarations::add_operator(const Statement& statement) {
  const Operands operands(statement, Keys{"name", "op"});
  const std::optional<Tokens> op = operands.find("op");
  const size_t index = builder_.add_operator(
      text_of(operands["name"]), op ? text_of(*op) : std::string(ProgramBuilder::kPlainOp));
  define(operands["name"], static_cast<int64_t>(index));
  return index;
}

void Declarations::append_contents(const Statement& statement, Bytes& bytes) const {
  const std::string directive = lower_case(statement.head.text);
  if (directive == ".values") {
    const Operands operands(statement, Keys{"type", "values"});
    const DataType type = type_of(operands["type"]);
    for (const Tokens item : list_items(operands["values"])) {
      symbols_.append_element(item, type, bytes);
    }
  } else if (directive == ".scales") {
    for (const Tokens item : list_items(Operands(statement, Keys{"values"})["values"])) {
      bytes.resize(bytes.size() + sizeof(ChannelScale));
      store_as(&bytes[bytes.size() - sizeof(ChannelScale)], ChannelScale::from(scale_of(item)));
    }
  } else if (directive == ".hex") {
    append_hex(Operands(statement, Keys{"digits"})["digits"], bytes);
  } else {
    const Tokens file = Operands(statement, Keys{"file"})["file"];
    const std::string path = path_beside(std::string(file[0].frame->file), text_of(file));
    const Bytes included = at_token(file[0], [&] { return read_file(path); });
    if (options_.included != nullptr) options_.included->push_back(path);
    bytes.insert(bytes.end(), included.begin(), included.end());
  }
}

void Declarations::data(const Statement& statement, std::span<const Statement> contents) {
  Bytes bytes;
  for (const Statement& line : contents) append_contents(line, bytes);
  data(statement, std::move(bytes));
}

void Declarations::data(const Statement& statement, Bytes bytes) {
  const bool typed = has_shape(statement);
  const Operands operands(statement,
                          typed ? Keys{"name", "type", "shape", "address", "absent", "state"}
                                : Keys{"name", "address", "absent", "state"});
  SharedBytes contents(std::move(bytes));
  if (const std::optional<Tokens> absent = operands.find("absent")) {
    if (!contents.empty())
      throw TextError(statement.head, "it has contents; accepted: those or absent");
    contents = {nullptr, absent_bytes(symbols_.integer(*absent, kSizes, "absent"))};
  }
  const int64_t size = std::ssize(contents);
  std::optional<Tile> tile;
  if (typed) tile = typed_tile(operands, Space::memory);
  if (tile && tile->bytes() != size) {
    throw TextError(statement.head, "its contents have {}; accepted: {}, for {}",
                    counted(size, "byte"), with_commas(tile->bytes()),
                    describe(tile->type, tile->shape));
  }
  const Address at = builder_.add_constant(text_of(operands["name"]), contents, address(operands));
  if (operands.find("state") && symbols_.integer(operands["state"], {0, 1}, "state") == 1)
    builder_.make_last_constant_state();
  if (tile) tile->address = at;
  define(operands["name"], at.value, {{Space::memory, {at, at + size}, tile}});
}

}  // namespace tilesim::assembly
