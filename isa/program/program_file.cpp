#include "isa/program/program_file.h"

#include "isa/config/setting_table.h"
#include "isa/encoding/extensions.h"
#include "isa/program/checks.h"
#include "program_generated.h"

namespace tilesim {
namespace {

constexpr uint32_t kFormat = 2;
constexpr int64_t kDataAlignment = 64;
constexpr uint8_t kTransientSpace = kSpaceNames.size();

template <class Stored>
Stored& append(std::vector<std::unique_ptr<Stored>>& list) {
  return *list.emplace_back(std::make_unique<Stored>());
}

template <class Stored>
void store_address(Address address, Stored& stored) {
  stored.address = address.value % kSegmentBytes;
  stored.segment = address.value / kSegmentBytes;
}

/// One that is too high stays so, without overflowing.
template <class Stored>
Address load_address(const Stored& stored) {
  return Address(std::min<int64_t>(stored.segment, UINT16_MAX) * kSegmentBytes + stored.address);
}

int32_t store_index(std::optional<size_t> index) {
  return index ? static_cast<int32_t>(*index) : -1;
}

std::optional<size_t> load_index(int32_t index) {
  return index < 0 ? std::nullopt : std::optional<size_t>(index);
}

std::vector<tsp::Change> store_map(const CodeMap& map) {
  std::vector<tsp::Change> changes;
  for (const auto& [word, value] : map.changes()) changes.emplace_back(word, value);
  return changes;
}

CodeMap load_map(const std::vector<tsp::Change>& changes) {
  CodeMap map;
  int64_t previous = -1;
  for (const tsp::Change& change : changes) {
    if (std::cmp_less_equal(change.word(), previous))
      throw InputError("the marks on its code are out of order");
    previous = change.word();
    map.set_from(change.word(), change.value());
  }
  return map;
}

template <class Enum>
Enum load_enum(uint8_t value, size_t count, std::string_view what) {
  if (value >= count) throw InputError("its {} is {}; accepted: 0 to {}", what, value, count - 1);
  return static_cast<Enum>(value);
}

void store_tensor(const TensorDecl& tensor, tsp::TensorT& stored) {
  stored.name = tensor.name;
  stored.id = tensor.id;
  stored.role = static_cast<uint8_t>(tensor.role);
  stored.type = static_cast<uint8_t>(tensor.type.element);
  stored.shape.assign(tensor.type.shape.begin(), tensor.type.shape.end());
  stored.scales = tensor.type.quantization.scales;
  const std::vector<int64_t>& zero_points = tensor.type.quantization.zero_points;
  stored.zero_points.assign(zero_points.begin(), zero_points.end());
  stored.axis = static_cast<int32_t>(tensor.type.quantization.axis);
  stored.space = tensor.transient ? kTransientSpace : static_cast<uint8_t>(tensor.space);
  store_address(tensor.address, stored);
  stored.strides.assign(tensor.strides.begin(), tensor.strides.end());
  stored.producer = store_index(tensor.producer);
  stored.writer = store_index(tensor.writer);
  stored.first_writer = store_index(tensor.first_writer);
  stored.transient = store_index(tensor.transient);
  stored.is_fixed = tensor.fixed.has_value();
  stored.fixed = tensor.fixed.value_or(Bytes());
  if (const std::optional<Bounds> range = tensor.range) {
    stored.range = {static_cast<int32_t>(range->min), static_cast<int32_t>(range->max)};
  }
}

void store_part(const PartDecl& part, tsp::PartT& stored) {
  stored.word = part.word;
  stored.transient = part.transient;
  stored.offset = static_cast<int32_t>(part.bytes.address.value);
  stored.shape.assign(part.bytes.shape.begin(), part.bytes.shape.end());
  stored.strides.assign(part.bytes.strides.begin(), part.bytes.strides.end());
  stored.slot = part.slot.value;
  stored.advance = static_cast<int32_t>(part.advance);
  stored.slot_advance = static_cast<int32_t>(part.slot_advance);
  if (!part.share) return;
  for (const int64_t value : {part.share->low, part.share->width, part.share->span})
    stored.share.push_back(static_cast<int32_t>(value));
}

std::vector<int64_t> widened(const std::vector<int32_t>& values) {
  return {values.begin(), values.end()};
}

std::optional<Bounds> load_range(const std::vector<int32_t>& ends) {
  if (ends.empty()) return std::nullopt;
  if (ends.size() != 2) throw InputError("its range has {} ends; accepted: 2", ends.size());
  return Bounds{ends[0], ends[1]};
}

TensorDecl load_tensor(const tsp::TensorT& stored) {
  const auto element = load_enum<DataType>(stored.type, kDataTypeNames.size(), "type");
  if (stored.strides.size() > kMaxRank) throw InputError("it has too many strides");
  return {.name = stored.name,
          .id = stored.id,
          .role = load_enum<TensorRole>(stored.role, kTensorRoleNames.size(), "role"),
          .type = {element,
                   checked_shape(widened(stored.shape), element),
                   {stored.scales, widened(stored.zero_points), stored.axis}},
          .space = stored.transient >= 0
                       ? Space::memory
                       : load_enum<Space>(stored.space, kSpaceNames.size(), "space"),
          .address = load_address(stored),
          .strides = Dims(widened(stored.strides)),
          .producer = load_index(stored.producer),
          .writer = load_index(stored.writer),
          .fixed = stored.is_fixed ? std::optional(stored.fixed) : std::nullopt,
          .range = load_range(stored.range),
          .first_writer = load_index(stored.first_writer),
          .transient = load_index(stored.transient)};
}

PartDecl load_part(const tsp::PartT& stored) {
  return {.word = stored.word,
          .transient = stored.transient,
          .bytes = part_bytes(stored.offset, widened(stored.shape), widened(stored.strides)),
          .slot = Address(stored.slot),
          .advance = stored.advance,
          .slot_advance = stored.slot_advance,
          .share = part_share(widened(stored.share))};
}

BlockDecl load_block(const tsp::BlockT& stored) {
  const BlockLayout& layout = block_layout(stored.layout);
  if (stored.values.size() != layout.fields.size()) {
    throw InputError("block '{}' has {} values; accepted for the layout {}: {}",
                     printable(stored.name), stored.values.size(), layout.name,
                     layout.fields.size());
  }
  return {stored.name, load_address(stored), ParameterBlock(layout, bytes_of(stored.values))};
}

void store_constant(const ConstantDecl& constant, tsp::ProgramT& program) {
  const auto& [name, address, bytes] = constant;
  tsp::ConstantT& stored = append(program.constants);
  stored.name = name;
  store_address(address, stored);
  if (program.format == 1) {
    stored.bytes = copy_of(bytes);
    return;
  }
  stored.size = std::ssize(bytes);
  stored.offset = is_absent(bytes) ? -1 : program.data_bytes;
  if (!is_absent(bytes)) program.data_bytes += round_up(stored.size, kDataAlignment);
}

SharedBytes load_constant(tsp::ConstantT& stored, const SharedBytes& file, ByteView data) {
  if (stored.size == 0) return std::move(stored.bytes);
  if (stored.offset == -1 && Bounds{0, kMaxMemoryBytes}.contains(stored.size)) {
    return {nullptr, absent_bytes(stored.size)};
  }
  if (stored.offset < 0 || stored.size < 0 || stored.size > std::ssize(data) - stored.offset) {
    throw InputError("constant '{}' is {} bytes at {} of the file's data, which has {}",
                     printable(stored.name), stored.size, stored.offset, data.size());
  }
  return file.sharing(data.subspan(stored.offset, stored.size));
}

/// Vela writes TFLite files and ZIP archives, and ExecuTorch packs its streams.
bool may_be_of_vela(ByteView bytes) {
  if (bytes.size() < 8) return false;
  const std::string_view identifier = as_text(bytes).substr(4, 4);
  return identifier == "TFL3" || identifier.starts_with("ET") || as_text(bytes).starts_with("PK");
}

Bytes pack(const tsp::ProgramT& stored) {
  flatbuffers::FlatBufferBuilder builder;
  tsp::FinishProgramBuffer(builder, tsp::Program::Pack(builder, &stored));
  return copy_of({builder.GetBufferPointer(), builder.GetSize()});
}

tsp::ProgramT unpack(ByteView bytes) {
  if (!is_program_file(bytes)) {
    throw InputError(
        "this is no program file ({} bytes); accepted: one from `compile` or `asm`{}", bytes.size(),
        may_be_of_vela(bytes) ? ". A model, and what Vela has compiled for an Ethos-U, run only "
                                "with the command or with Python's `run`"
                              : "");
  }
  const auto damaged = [&] {
    return InputError("the program file is damaged or cut short ({} bytes)", bytes.size());
  };
  flatbuffers::Verifier verifier(bytes.data(), std::min<size_t>(bytes.size(), kMaxFileBytes - 1));
  if (!tsp::VerifyProgramBuffer(verifier)) throw damaged();
  const tsp::Program& root = *tsp::GetProgram(bytes.data());
  if (root.format() < 1 || root.format() > kFormat) {
    throw InputError("the program file has format {}; accepted by this version: 1 to {}",
                     root.format(), kFormat);
  }
  tsp::ProgramT stored;
  root.UnPackTo(&stored);
  if (stored.format > 1 && (stored.data_start < 0 || stored.data_start > std::ssize(bytes) ||
                            stored.data_bytes != std::ssize(bytes) - stored.data_start)) {
    throw damaged();
  }
  for (const std::string& name : stored.extensions) require_extension(name);
  return stored;
}

}  // namespace

bool is_program_file(ByteView bytes) {
  return bytes.size() >= 8 && tsp::ProgramBufferHasIdentifier(bytes.data());
}

Bytes save_program(const Program& program) {
  if (program.offload) {
    throw InputError(
        "a model that Vela has compiled cannot be saved as a program; keep Vela's file");
  }
  tsp::ProgramT stored;
  // A small program keeps its constants in the FlatBuffer, where they are easier to read.
  const bool is_small = program.memory_bytes <= kMaxTensorBytes && program.has_values();
  stored.format = is_small ? 1 : kFormat;
  stored.extensions = extensions_used(program);
  for (const Setting& setting : setting_table()) {
    append(stored.settings) = {{}, std::string(setting.key), setting.get(program.settings)};
  }
  stored.cores = program.cores;
  stored.code = program.code;
  stored.memory_bytes = program.memory_bytes;
  for (const ConstantDecl& constant : program.constants) store_constant(constant, stored);
  for (const size_t constant : program.variables) stored.constants[constant]->is_state = true;
  stored.cut_from = program.cut.from;
  stored.cut_to = program.cut.to;
  for (const auto& [name, address, block, line] : program.blocks) {
    tsp::BlockT& one = append(stored.blocks);
    one.name = name;
    store_address(address, one);
    one.layout = block.layout().name;
    one.values.assign(block.values().begin(), block.values().end());
  }
  for (const TensorDecl& tensor : program.tensors) store_tensor(tensor, append(stored.tensors));
  for (const auto& [name, address, bytes, owner, space, core] : program.buffers) {
    tsp::BufferT& one = append(space == Space::memory ? stored.memory_buffers : stored.buffers);
    one.name = name;
    store_address(address, one);
    one.bytes = bytes;
    one.owner = store_index(owner);
    one.core = store_index(core);
  }
  for (const auto& [name, value, assumed] : program.open_sizes) {
    append(stored.open_sizes) = {{}, name, static_cast<uint32_t>(value), assumed};
  }
  for (const auto& [name, of] : program.aliases) append(stored.aliases) = {{}, name, of};
  for (const auto& [word, operand, name] : program.operands) {
    append(stored.operands) = {{}, static_cast<uint32_t>(word), operand, name};
  }
  for (const auto& [name, op] : program.operators) append(stored.operators) = {{}, name, op};
  for (const PartDecl& part : program.parts) store_part(part, append(stored.parts));
  for (const auto& [first, last, least, scratchpad, memory] : program.groups) {
    append(stored.groups) = {
        {}, static_cast<uint32_t>(first), static_cast<uint32_t>(last), least, scratchpad, memory};
  }
  stored.operator_at = store_map(program.operator_at);
  stored.source = program.source;
  stored.line_at = store_map(program.line_at);
  stored.expansions = program.expansions;
  stored.expansion_at = store_map(program.expansion_at);
  if (is_small) return pack(stored);

  // The start of the data is a field, whose value does not change the size of the table.
  stored.data_start = 1;
  stored.data_start = round_up(std::ssize(pack(stored)), kDataAlignment);
  Bytes file = pack(stored);
  file.resize(stored.data_start + stored.data_bytes);
  for (size_t i = 0; const ConstantDecl& constant : program.constants) {
    const int64_t offset = stored.constants[i++]->offset;
    if (offset >= 0) std::ranges::copy(constant.bytes, file.data() + stored.data_start + offset);
  }
  return file;
}

Program load_program(const SharedBytes& file) {
  tsp::ProgramT stored = unpack(file);
  const ByteView data = ByteView(file).last(stored.format > 1 ? stored.data_bytes : 0);
  Program program{.cores = stored.cores,
                  .code = std::move(stored.code),
                  .memory_bytes = stored.memory_bytes,
                  .cut = {stored.cut_from, stored.cut_to},
                  .operator_at = load_map(stored.operator_at),
                  .source = stored.source,
                  .line_at = load_map(stored.line_at),
                  .expansions = stored.expansions,
                  .expansion_at = load_map(stored.expansion_at)};
  for (const auto& one : stored.settings) set_setting(program.settings, one->key, one->value);
  for (const auto& one : stored.constants) {
    if (one->is_state) program.variables.push_back(program.constants.size());
    program.constants.push_back({one->name, load_address(*one), load_constant(*one, file, data)});
  }
  for (const auto& one : stored.blocks) program.blocks.push_back(load_block(*one));
  for (const auto& one : stored.tensors) {
    program.tensors.push_back(with_context(fmt::format("tensor '{}'", printable(one->name)),
                                           [&] { return load_tensor(*one); }));
  }
  for (const Space space : {Space::scratchpad, Space::memory}) {
    for (const auto& one : space == Space::memory ? stored.memory_buffers : stored.buffers) {
      program.buffers.push_back({one->name, load_address(*one), one->bytes, load_index(one->owner),
                                 space, load_index(one->core)});
    }
  }
  for (const auto& one : stored.open_sizes) {
    program.open_sizes.push_back({one->name, one->value, one->assumed});
  }
  for (const auto& one : stored.aliases) program.aliases.push_back({one->name, one->of});
  for (const auto& one : stored.operands) {
    program.operands.push_back({one->word, one->operand, one->name});
  }
  for (const auto& one : stored.operators) program.operators.push_back({one->name, one->op});
  for (const auto& one : stored.parts) program.parts.push_back(load_part(*one));
  for (const auto& one : stored.groups) {
    program.groups.push_back(
        {one->first, one->last, one->least_bytes, one->scratchpad_bytes, one->memory_bytes});
  }
  check_program(program);
  return program;
}

}  // namespace tilesim
