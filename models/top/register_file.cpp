#include "models/top/register_file.h"

namespace tilesim {
namespace {

constexpr uint32_t kVersion = 1;
constexpr uint64_t kBytes = sizeof(uint32_t);
constexpr uint64_t kPairBytes = 2 * kBytes;
constexpr uint64_t kEnd = TILESIM_REG_TENSOR_STRIDES + Dims::kCapacity * kBytes;

uint64_t pair_at(uint64_t offset) { return offset - offset % kPairBytes; }
uint64_t shift_in_pair(uint64_t offset) { return 8 * (offset % kPairBytes); }

std::optional<uint64_t> read_pair(const RegisterFile& file, uint64_t offset) {
  switch (offset) {
    case TILESIM_REG_PROGRAM_ADDRESS: return file.program_address;
    case TILESIM_REG_MEMORY_BASE: return file.memory_base;
    case TILESIM_REG_MEMORY_BYTES: return file.program != nullptr ? file.program->memory_bytes : 0;
    case TILESIM_REG_CYCLE_LIMIT: return file.cycle_limit;
    case TILESIM_REG_CYCLES: return file.cycles;
    case TILESIM_REG_FAULT_ADDRESS: return file.fault_address;
    default: return std::nullopt;
  }
}

std::vector<const TensorDecl*> tensors(const Program* program, TensorRole role) {
  return program != nullptr ? program->tensors_with(role) : std::vector<const TensorDecl*>();
}

/// The inputs, and then the outputs.
const TensorDecl* find_tensor(const Program* program, size_t index) {
  for (const TensorRole role : {TensorRole::input, TensorRole::output}) {
    const std::vector<const TensorDecl*> found = tensors(program, role);
    if (index < found.size()) return found[index];
    index -= found.size();
  }
  return nullptr;
}

std::optional<uint32_t> describe(const TensorDecl& tensor, uint64_t offset) {
  const TensorType& type = tensor.type;
  switch (offset) {
    case TILESIM_REG_TENSOR_OFFSET: return tensor.address.value;
    case TILESIM_REG_TENSOR_BYTES: return type.bytes();
    case TILESIM_REG_TENSOR_TYPE: return static_cast<uint32_t>(type.element);
    case TILESIM_REG_TENSOR_RANK: return type.shape.size();
    default: break;
  }
  if (offset < TILESIM_REG_TENSOR_SHAPE || offset >= kEnd) return std::nullopt;
  const Dims& values = offset < TILESIM_REG_TENSOR_STRIDES ? type.shape : tensor.strides;
  const size_t axis = (offset - TILESIM_REG_TENSOR_SHAPE) / kBytes % Dims::kCapacity;
  return axis < values.size() ? values[axis] : 0;
}

tlm::tlm_response_status move_word(RegisterFile& file, const tlm::tlm_generic_payload& payload,
                                   uint64_t at) {
  const uint64_t offset = payload.get_address() + at;
  const std::optional<uint32_t> value = file.read(offset);
  if (!value) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (payload.is_write()) return file.write(offset, load_as<uint32_t>(payload.get_data_ptr() + at));
  if (payload.is_read()) store_as(payload.get_data_ptr() + at, *value);
  return tlm::TLM_OK_RESPONSE;
}

}  // namespace

std::optional<uint32_t> RegisterFile::read(uint64_t offset) const {
  if (offset % kBytes != 0) return std::nullopt;
  if (const std::optional<uint64_t> pair = read_pair(*this, pair_at(offset))) {
    return *pair >> shift_in_pair(offset);
  }
  switch (offset) {
    case TILESIM_REG_ID: return TILESIM_ID;
    case TILESIM_REG_VERSION: return kVersion;
    case TILESIM_REG_COMMAND: return 0;
    case TILESIM_REG_STATUS:
      return fault | (busy || on_the_bus ? TILESIM_STATUS_BUSY : 0) |
             (program != nullptr ? TILESIM_STATUS_LOADED : 0);
    case TILESIM_REG_IRQ_ENABLE: return irq_enable;
    case TILESIM_REG_IRQ_PENDING: return irq_pending;
    case TILESIM_REG_FAULT_WORD: return fault_word;
    case TILESIM_REG_PROGRAM_BYTES: return program_bytes;
    case TILESIM_REG_INPUTS: return tensors(program, TensorRole::input).size();
    case TILESIM_REG_OUTPUTS: return tensors(program, TensorRole::output).size();
    case TILESIM_REG_TENSOR: return tensor;
    default: break;
  }
  if (const TensorDecl* chosen = find_tensor(program, tensor)) return describe(*chosen, offset);
  return describe({}, offset) ? std::optional<uint32_t>(0) : std::nullopt;
}

tlm::tlm_response_status RegisterFile::write(uint64_t offset, uint32_t value) {
  const auto accept = [](bool accepted, auto& member, auto given) {
    if (accepted) member = given;
    return accepted ? tlm::TLM_OK_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE;
  };
  const auto with_half = [&](uint64_t pair) {
    const uint64_t shift = shift_in_pair(offset);
    return (pair & ~(uint64_t{UINT32_MAX} << shift)) | uint64_t{value} << shift;
  };
  switch (read_pair(*this, pair_at(offset)) ? pair_at(offset) : offset) {
    case TILESIM_REG_COMMAND: {
      const bool starts = value >= TILESIM_COMMAND_LOAD && value <= TILESIM_COMMAND_RUN;
      return accept(value == TILESIM_COMMAND_RESET || (starts && !busy), command, value);
    }
    case TILESIM_REG_IRQ_ENABLE:
      return accept(value <= (TILESIM_IRQ_DONE | TILESIM_IRQ_FAULT), irq_enable, value);
    case TILESIM_REG_IRQ_PENDING: return accept(true, irq_pending, irq_pending & ~value);
    case TILESIM_REG_PROGRAM_BYTES: return accept(value < INT32_MAX, program_bytes, value);
    case TILESIM_REG_PROGRAM_ADDRESS:
      return accept(true, program_address, with_half(program_address));
    case TILESIM_REG_MEMORY_BASE: return accept(true, memory_base, with_half(memory_base));
    case TILESIM_REG_CYCLE_LIMIT:
      return accept(with_half(cycle_limit) <= uint64_t{kMaxCycleLimit}, cycle_limit,
                    with_half(cycle_limit));
    case TILESIM_REG_TENSOR: return accept(find_tensor(program, value) != nullptr, tensor, value);
    default: return tlm::TLM_COMMAND_ERROR_RESPONSE;
  }
}

tlm::tlm_response_status RegisterFile::transport(const tlm::tlm_generic_payload& payload) {
  const uint64_t length = payload.get_data_length();
  if ((length != kBytes && length != kPairBytes) || payload.get_streaming_width() < length) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  if (payload.get_address() % length != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (const uint8_t* enables = payload.get_byte_enable_ptr()) {
    const ByteView used(enables, std::min<uint64_t>(payload.get_byte_enable_length(), length));
    if (std::ranges::count(used, TLM_BYTE_ENABLED) < std::ssize(used)) {
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
  }
  RegisterFile changed = *this;
  for (uint64_t at = 0; at < length; at += kBytes) {
    const tlm::tlm_response_status response = move_word(changed, payload, at);
    if (response != tlm::TLM_OK_RESPONSE) return response;
  }
  *this = changed;
  return tlm::TLM_OK_RESPONSE;
}

unsigned RegisterFile::debug(const tlm::tlm_generic_payload& payload) {
  if (!payload.is_read() && !payload.is_write()) return 0;
  unsigned moved = 0;
  for (; payload.get_data_length() - moved >= kBytes; moved += kBytes) {
    if (payload.is_write() && payload.get_address() + moved == TILESIM_REG_COMMAND) break;
    if (move_word(*this, payload, moved) != tlm::TLM_OK_RESPONSE) break;
  }
  return moved;
}

}  // namespace tilesim
