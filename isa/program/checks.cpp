#include "isa/program/checks.h"

#include <map>
#include <set>

#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "isa/encoding/extensions.h"
#include "isa/program/offload.h"
#include "isa/program/overlapping.h"

namespace tilesim {
namespace {

struct Occupant {
  std::string_view name;
  Space space;
  AddressRange range;
};

/// What is in memory before the run starts.
std::vector<Occupant> initial_data(const Program& program) {
  std::vector<Occupant> all;
  all.reserve(program.constants.size() + program.blocks.size());
  for (const auto& [name, address, bytes] : program.constants) {
    all.push_back({name, Space::memory, {address, address + std::ssize(bytes)}});
  }
  for (const auto& [name, address, block, line] : program.blocks) {
    all.push_back({name, Space::memory, {address, address + std::ssize(block.bytes())}});
  }
  return all;
}

std::vector<Occupant> occupants(const Program& program) {
  std::vector<Occupant> all = initial_data(program);
  for (const TensorDecl& tensor : program.tensors) {
    if (!tensor.transient) all.push_back({tensor.name, tensor.space, tensor.tile().extent()});
  }
  for (const BufferDecl& buffer : program.buffers) {
    all.push_back({buffer.name, buffer.space, {buffer.address, buffer.address + buffer.bytes}});
  }
  return all;
}

void check_operator(const Program& program, std::optional<size_t> index) {
  if (index && *index >= program.operators.size()) {
    throw InputError("operator {} is referred to, but {} are declared", *index,
                     program.operators.size());
  }
}

void check_placement(const Program& program) {
  if (program.memory_bytes < 0 || program.memory_bytes > kMaxMemoryBytes) {
    throw InputError("memory takes {} bytes; accepted: up to 1 TiB", program.memory_bytes);
  }
  for (const auto& [name, space, range] : occupants(program)) {
    const int64_t size =
        space == Space::memory ? program.memory_bytes : program.settings.scratchpad.addressable();
    if (!range.within(size)) {
      throw InputError("'{}' lies from {:#x} to {:#x}; the {} has {} bytes", printable(name),
                       range.begin.value, range.end.value, name_of(space), size);
    }
  }
  std::vector<Occupant> data = initial_data(program);
  for (const TensorDecl* input : program.tensors_with(TensorRole::input)) {
    // One with gaps may share its range with another.
    const AddressRange range = input->tile().extent();
    if (range.size() == input->type.bytes()) data.push_back({input->name, input->space, range});
  }
  std::erase_if(data, [](const Occupant& one) { return one.range.size() == 0; });
  std::ranges::sort(data, {}, [](const Occupant& one) { return one.range.begin; });
  for (size_t i = 1; i < data.size(); ++i) {
    if (data[i - 1].range.overlaps(data[i].range)) {
      throw InputError("'{}' and '{}' overlap at {:#x}", printable(data[i - 1].name),
                       printable(data[i].name), data[i].range.begin.value);
    }
  }
}

/// An id names a file in a dump. Only a tensor that is listed twice may repeat one.
void check_ids(const Program& program) {
  std::map<std::string_view, const TensorDecl*> by_id;
  for (const TensorDecl& tensor : program.tensors) {
    const TensorDecl& first = *by_id.try_emplace(tensor.id, &tensor).first->second;
    if (first.tile() == tensor.tile() && first.transient == tensor.transient) continue;
    throw InputError("two tensors have the id '{}'", printable(tensor.id));
  }
}

std::set<std::string_view> names_in(const std::vector<Occupant>& all) {
  std::set<std::string_view> names;
  for (const Occupant& one : all) names.insert(one.name);
  return names;
}

void check_names(const Program& program) {
  if (program.aliases.empty() && program.operands.empty()) return;
  const std::set<std::string_view> declared = names_in(occupants(program));
  const auto check = [&](std::string_view what, std::string_view name) {
    if (declared.contains(name)) return;
    throw InputError("{} names '{}'; accepted: a tensor, a buffer, a constant or a block", what,
                     printable(name));
  };
  for (const auto& [name, of] : program.aliases) {
    check("an alias", name);
    check(fmt::format("the alias of '{}'", printable(name)), of);
  }
  int64_t previous = 0;
  for (const auto& [word, operand, name] : program.operands) {
    check(fmt::format("the operand {} at word {}", printable(operand), word), name);
    if (word < std::exchange(previous, word) || word >= std::ssize(program.code)) {
      throw InputError("an operand is named at word {}; accepted: words of the code, in order",
                       word);
    }
  }
}

void check_groups(const Program& program) {
  constexpr Bounds kGroupBytes{0, int64_t{1} << 40};  // reports add them up
  size_t next = 0;
  for (const auto& [first, last, least, scratchpad, memory] : program.groups) {
    check_operator(program, last);
    if (first < std::exchange(next, last + 1) || last < first) {
      throw InputError("a group has operators {} to {}; accepted: rising, after the group before",
                       first, last);
    }
    for (const int64_t bytes : {least, scratchpad, memory}) {
      if (kGroupBytes.contains(bytes)) continue;
      throw InputError("the group of operator {} counts {} bytes; accepted: 0 to {}", first, bytes,
                       kGroupBytes.max);
    }
  }
}

void check_cores(const Program& program) {
  if (program.cores < 1 || std::cmp_greater(program.cores, program.settings.cores)) {
    throw InputError("it runs on {} cores; accepted: 1 to the setting cores, which is {}",
                     program.cores, program.settings.cores);
  }
  for (const BufferDecl& buffer : program.buffers) {
    if (buffer.core < program.cores) continue;
    throw InputError("'{}' belongs to core {}; accepted: 0 to {}", printable(buffer.name),
                     *buffer.core, program.cores - 1);
  }
}

void check_parts(const Program& program) {
  int64_t previous = -1;
  for (const PartDecl& part : program.parts) {
    if (part.word <= std::exchange(previous, part.word) || part.word >= std::ssize(program.code)) {
      throw InputError("a part is declared at word {}; accepted: one for an instruction, in order",
                       part.word);
    }
  }
}

void check_range(const TensorDecl& tensor) {
  const auto [min, max] = tensor.range.value();
  const Bounds all = possible_indices(tensor.type.element);
  if (tensor.role != TensorRole::input)
    throw InputError("it has a range; accepted: on inputs only");
  if (min <= max && all.contains(min) && all.contains(max)) return;
  throw InputError("its range is [{}, {}]; accepted: a lowest and a highest value from {} to {}",
                   min, max, all.min, all.max);
}

template <class Visit>
void for_each_instruction(const Program& program, Visit visit) {
  for (std::span<const Word> rest = program.code; !rest.empty();) {
    const std::optional<Instruction> instruction = try_decode(rest);
    if (instruction) visit(*instruction);
    rest = rest.subspan(instruction ? encoding_of(instruction->opcode).words : 1);
  }
}

void check_code_fits(const Program& program, const Settings& machine) {
  for (const Setting& setting : setting_table()) {
    const bool built_in =
        setting.kind == SettingKind::numerics || setting.key == "scratchpad.alignment";
    if (built_in && setting.get(program.settings) != setting.get(machine)) {
      throw InputError("it was built for {} = {}, but the setting is {}", setting.key,
                       setting.get(program.settings), setting.get(machine));
    }
  }
  Address used;
  for (const Occupant& one : occupants(program)) {
    if (one.space == Space::scratchpad) used = std::max(used, one.range.end);
  }
  if (used.value > machine.scratchpad.addressable()) {
    const std::optional<int64_t> more = machine.scratchpad.accumulator_size;
    throw InputError("it uses {} bytes of scratchpad, but scratchpad.size is {}{}", used.value,
                     machine.scratchpad.size,
                     more ? fmt::format(" and accumulator.size is {}", *more) : "");
  }
  if (std::cmp_greater(program.cores, machine.cores)) {
    throw InputError("it runs on {} cores, but cores is {}", program.cores, machine.cores);
  }
  for_each_instruction(program, [&](const Instruction& one) { check_fit(one, machine); });
}

/// Why a setting can have no effect on an Ethos-U. Empty for one that can.
std::string_view why_fixed(std::string_view key) {
  const auto is_in = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return key.starts_with(start); });
  };
  if (is_in({"sequencer.startup", "numerics.reference"})) return {};
  if (is_in({"vector.", "matrix.", "scratchpad."})) {
    return "the command stream is for one size of NPU; for another, compile again with Vela's "
           "--accelerator-config";
  }
  if (is_in({"schedule."})) {
    return "the command stream fixes the schedule; for another, compile again with Vela's "
           "--optimise or --arena-cache-size";
  }
  if (is_in({"numerics.", "constants.compressed"})) {
    return "Vela has fixed that in the command stream; to vary it, give the source model";
  }
  if (is_in({"dma.requests_in_flight"})) {
    return "the NPU's limits are ethosu.axi0_reads and the like";
  }
  if (is_in({"sequencer.", "params.", "dma.startup", "accumulator."})) {
    return "the NPU has no such setting";
  }
  if (is_in({"cores", "interconnect.", "cache.", "memory.device", "memory.channels",
             "memory.mapping"})) {
    return "an Ethos-U is modelled alone, with a simple memory on each port";
  }
  return {};
}

}  // namespace

void check_tensor(const TensorDecl& tensor) {
  checked_shape(tensor.type.shape, tensor.type.element);
  check_quantization(tensor.type);
  if (tensor.strides.size() != tensor.type.shape.size() ||
      !std::ranges::all_of(tensor.strides, [](int64_t s) { return kInt32Bounds.contains(s); })) {
    throw InputError("the strides are {}; accepted: one 32-bit number for each axis of {}",
                     bracketed(tensor.strides), bracketed(tensor.type.shape));
  }
  if (tensor.role != TensorRole::internal && tensor.space != Space::memory) {
    throw InputError("it lies in the scratchpad; accepted for inputs and outputs: memory");
  }
  if (tensor.role != TensorRole::internal && tensor.transient) {
    throw InputError("it lies in a transient; accepted for inputs and outputs: memory");
  }
  if (tensor.first_writer && tensor.first_writer > tensor.writer) {
    throw InputError("its first writer is operator {}; accepted: one up to its writer",
                     *tensor.first_writer);
  }
  if (tensor.fixed && std::ssize(*tensor.fixed) != tensor.type.bytes()) {
    throw InputError("its fixed value has {} bytes; accepted: {}", tensor.fixed->size(),
                     tensor.type.bytes());
  }
  if (tensor.range) check_range(tensor);
}

Tile part_bytes(int64_t offset, std::span<const int64_t> shape, std::span<const int64_t> strides) {
  const Dims sizes = checked_shape(shape, DataType::uint8);
  const auto is_stride = [](int64_t stride) { return Bounds{1, INT32_MAX}.contains(stride); };
  if (sizes.empty() || sizes.product() == 0 || strides.size() != sizes.size() ||
      strides.back() != 1 || !std::ranges::all_of(strides, is_stride)) {
    throw InputError(
        "a part has shape {} and strides {}; accepted: a positive size and stride for each axis, "
        "the last stride being 1",
        bracketed(shape), bracketed(strides));
  }
  return {Space::memory, Address(offset), DataType::uint8, sizes, Dims(strides)};
}

std::optional<Share> part_share(std::span<const int64_t> numbers) {
  if (numbers.empty()) return std::nullopt;
  const auto is_size = [](int64_t number) { return Bounds{0, INT32_MAX}.contains(number); };
  if (numbers.size() != 3 || !std::ranges::all_of(numbers, is_size) || numbers[1] == 0 ||
      numbers[0] + numbers[1] > numbers[2]) {
    throw InputError(
        "a part has the share {}; accepted: [LOW, WIDTH, SPAN], with bytes in the span",
        bracketed(numbers));
  }
  return Share{numbers[0], numbers[1], numbers[2]};
}

Bounds possible_indices(DataType type) {
  if (!is_float(type)) return size_of(type) < 4 ? bounds_of(type) : kInt32Bounds;
  const int64_t most = int64_t{2} << definition_of(type).mantissa_bits;
  return {-most, most};
}

void drop_needless_operands(Program& program) {
  if (program.operands.empty()) return;
  const std::set<std::string_view> names = names_in(overlapping(occupants(program)));
  std::erase_if(program.operands,
                [&](const OperandDecl& one) { return !names.contains(one.name); });
}

void check_program(const Program& program) {
  if (program.code.empty()) throw InputError("there are no instructions; a program needs a halt");
  for (const TensorDecl& tensor : program.tensors) {
    with_context(fmt::format("tensor '{}'", printable(tensor.name)), [&] {
      check_tensor(tensor);
      check_operator(program, tensor.producer);
      check_operator(program, tensor.writer);
      if (tensor.transient && !tensor.tile().extent().within(INT32_MAX)) {
        throw InputError("it leaves its transient; accepted: bytes 0 to {}", INT32_MAX - 1);
      }
    });
  }
  for (const BlockDecl& declared : program.blocks) {
    with_context(fmt::format("block '{}'", printable(declared.name)),
                 [&] { declared.block.check(); });
  }
  check_cores(program);
  for (const BufferDecl& buffer : program.buffers) check_operator(program, buffer.owner);
  check_operator(program, 0);
  for (const auto& change : program.operator_at.changes()) check_operator(program, change.value);
  for (const auto& change : program.expansion_at.changes()) {
    if (change.value <= std::ssize(program.expansions)) continue;
    throw InputError("there is no expansion {}; {} are listed", change.value,
                     program.expansions.size());
  }
  check_placement(program);
  check_ids(program);
  check_names(program);
  check_groups(program);
  check_parts(program);
}

std::vector<std::string> extensions_used(const Program& program) {
  if (extensions().empty()) return {};
  std::set<Opcode> opcodes;
  for_each_instruction(program, [&](const Instruction& one) { opcodes.insert(one.opcode); });
  const auto is_used = [&](const InstructionDef& row) {
    const auto layout = [](const BlockDecl& declared) { return declared.block.layout().name; };
    return opcodes.contains(row.opcode) ||
           std::ranges::count(program.blocks, row.block, layout) > 0;
  };
  std::vector<std::string> names;
  for (const Extension& extension : extensions()) {
    if (std::ranges::any_of(extension.rows, is_used)) names.push_back(extension.name);
  }
  return names;
}

void check_fit(const Instruction& instruction, const Settings& machine) {
  if (instruction.opcode == Opcode::pload_near && !machine.params.is_near(instruction.imm)) {
    throw InputError("pload.near has the offset {}, but params.near_reach is {}", instruction.imm,
                     machine.params.near_reach);
  }
  if (instruction.opcode == Opcode::mdepthwise && !machine.matrix.depthwise) {
    throw InputError("mdepthwise is used, but matrix.depthwise is false");
  }
  if (instruction.sparsity > machine.matrix.sparsity) {
    throw InputError("{} weights are used, but matrix.sparsity is {}",
                     kSparsityNames.at(static_cast<size_t>(instruction.sparsity)),
                     kSparsityNames.at(static_cast<size_t>(machine.matrix.sparsity)));
  }
}

void check_fit(NpuModel model, const Settings& machine) {
  const std::string name = ethosu::npu_of(model).name();
  if (!machine.ethosu.npu) {
    throw InputError(
        "it was compiled for {0}, but the machine has no Ethos-U; accepted: the "
        "preset {0}, or settings that extend it",
        name);
  }
  if (machine.ethosu.npu != model) {
    throw InputError(
        "it was compiled for {0}, but ethosu.npu makes the machine an {1}; compile "
        "again with Vela's --accelerator-config {1}",
        name, ethosu::npu_of(*machine.ethosu.npu).name());
  }
  Settings preset = default_settings();
  apply_config(preset, name);
  for (const Setting& setting : setting_table()) {
    const std::string_view reason = why_fixed(setting.key);
    if (reason.empty() || setting.get(machine) == setting.get(preset)) continue;
    throw InputError("{} is {}; accepted on {}: {}, since {}", setting.key, setting.get(machine),
                     name, setting.get(preset), reason);
  }
}

void check_fit(const Program& program, const Settings& machine) {
  if (program.offload) {
    check_fit(program.offload->model, machine);
    for (const Call& call : program.offload->calls) {
      if (const auto* own = std::get_if<Program>(&call.work)) check_code_fits(*own, machine);
    }
  } else {
    check_code_fits(program, machine);
  }
}

}  // namespace tilesim
