#include "compiler/import/vela/pte_values.h"

#include <numeric>

#include "compiler/import/tflite/fields.h"
#include "compiler/import/vela/model.h"
#include "isa/base/text.h"

namespace tilesim::pte {
namespace {

using tflite::element;
using tflite::length;
using tflite::text_of;
using tflite::values_of;

/// By PyTorch's number for it.
DataType type_of(int code) {
  using enum DataType;
  static const std::map<int, DataType> kByCode = {{0, uint8},   {1, int8},    {2, int16},
                                                  {3, int32},   {4, int64},   {5, float16},
                                                  {6, float32}, {11, boolean}};
  if (kByCode.contains(code)) return kByCode.at(code);
  throw InputError("its type has the number {}; accepted: {}", code,
                   join(kByCode, ", ", [](const auto& entry) { return name_of(entry.second); }));
}

ByteView data_in(const Buffer& buffer) {
  return buffer.data() == nullptr ? ByteView()
                                  : ByteView(buffer.data()->data(), buffer.data()->size());
}

ByteView part_of(ByteView bytes, uint64_t offset, uint64_t size) {
  if (offset <= bytes.size() && size <= bytes.size() - offset) return bytes.subspan(offset, size);
  throw InputError(
      "the ExecuTorch file is damaged or cut short: it refers to {} bytes at offset "
      "{:#x} of {}",
      size, offset, bytes.size());
}

const Method& method_of(const Program& program, const std::optional<std::string>& wanted) {
  std::vector<std::string> names(length(program.methods()));
  for (size_t i = 0; i < names.size(); ++i) names[i] = text_of(program.methods()->Get(i)->name());
  const std::string name = wanted.value_or("forward");
  if (!wanted && std::ranges::count(names, name) == 0)
    return element(program.methods(), 0, "method");
  const size_t index = index_of(name, names_of(names, std::identity()), "method");
  return *program.methods()->Get(index);
}

std::array<uint32_t, 3> place_of(const Allocation& allocation) {
  return {allocation.memory(), allocation.offset_high(), allocation.offset_low()};
}

}  // namespace

std::optional<Dims> strides_for(const TensorType& type, std::span<const int64_t> order) {
  std::vector<int64_t> usual(type.shape.size());
  std::iota(usual.begin(), usual.end(), 0);
  if (!std::ranges::is_permutation(order, usual)) {
    throw InputError("its order of axes is {}; accepted: an order of {}", bracketed(order),
                     bracketed(usual));
  }
  const Dims dense = dense_strides(type.shape, type.element);
  Dims strides = dense;
  int64_t stride = size_of(type.element);
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t size = type.shape[order[i]];
    if (size > 1) strides[order[i]] = stride;
    stride *= size;
  }
  return strides == dense ? std::nullopt : std::optional(strides);
}

Values::Values(SharedBytes file, const std::optional<std::string>& method, Graph& graph)
    : graph_(graph), file_(graph.keep(std::move(file))) {
  flatbuffers::Verifier verifier(file_.data(), file_.size());
  if (!VerifyProgramBuffer(verifier)) {
    throw InputError("the ExecuTorch file is damaged or cut short ({} bytes)", file_.size());
  }
  program_ = GetProgram(file_.data());
  method_ = &method_of(*program_, method);
}

ByteView Values::segment(int64_t index) const {
  // A header after the file's identifier says where the segments start.
  constexpr size_t kHeader = 8;
  constexpr size_t kStart = 24;
  if (as_text(part_of(file_, kHeader, 2)) != "eh") {
    throw InputError("the ExecuTorch file has no header for its segments at offset {:#x}", kHeader);
  }
  const auto start = load_as<uint64_t>(part_of(file_, kStart, 8).data());
  const Segment& segment = element(program_->segments(), index, "segment");
  part_of(file_, start, 0);
  return part_of(file_.subspan(start), segment.offset(), segment.size());
}

ByteView Values::data_of(const Delegate& delegate) const {
  if (delegate.data() == nullptr) return {};
  const int64_t index = delegate.data()->index();
  if (delegate.data()->in_segment()) return segment(index);
  return data_in(element(program_->delegate_data(), index, "delegate data"));
}

ByteView Values::named_data(std::string_view key) const {
  for (size_t i = 0; i < length(program_->named_data()); ++i) {
    const NamedData& data = *program_->named_data()->Get(i);
    if (text_of(data.key()) == key) return segment(data.segment());
  }
  throw InputError("its data is in another file; accepted: data in the .pte itself");
}

ByteView Values::constant(int64_t index, int64_t bytes) const {
  const ConstantSegment* shared = program_->constant_segment();
  if (shared == nullptr || length(shared->offsets()) == 0) {
    return part_of(data_in(element(program_->constants(), index, "constant")), 0, bytes);
  }
  const std::vector<uint64_t> offsets = values_of<uint64_t>(shared->offsets());
  return part_of(segment(shared->segment()),
                 offsets[tflite::checked_index(index, offsets.size(), "constant")], bytes);
}

template <class Kind>
const Kind& Values::content(int64_t value, std::string_view kind) const {
  const Kind* found = element(method_->values(), value, "value").template content_as<Kind>();
  if (found == nullptr) throw InputError("value {} is of another kind; accepted: {}", value, kind);
  return *found;
}

int64_t Values::integer(int64_t value) const { return content<Int>(value, "an integer").value(); }

double Values::real(int64_t value) const { return content<Double>(value, "a real number").value(); }

std::vector<int64_t> Values::integers(int64_t value) const {
  std::vector<int64_t> items = values_of<int64_t>(content<IntList>(value, "a list").items());
  for (int64_t& item : items) item = integer(item);
  return items;
}

TensorId Values::write(int64_t value) {
  const auto& stored = content<Tensor>(value, "a tensor");
  std::string id = std::to_string(value);
  if (tensors_.contains(value)) id += fmt::format(".{}", graph_.tensors.size());
  tilesim::Tensor tensor{"value_" + id, id};
  with_context(fmt::format("value {}", value), [&] {
    TensorType& type = tensor.type;
    type.element = type_of(stored.type());
    type.shape = checked_shape(values_of<int64_t>(stored.sizes()), type.element);
    tensor.strides = strides_for(type, values_of<int64_t>(stored.dim_order()));
  });
  const TensorId added = tensors_[value] = graph_.add(std::move(tensor));
  if (stored.allocation() != nullptr) occupants_[place_of(*stored.allocation())] = added;
  return added;
}

TensorId Values::read(int64_t value) {
  if (tensors_.contains(value)) return tensors_[value];
  const auto& stored = content<Tensor>(value, "a tensor");
  if (stored.allocation() == nullptr && stored.data_index() > 0) {
    const TensorId id = write(value);
    tilesim::Tensor& tensor = graph_.tensors[id];
    tensor.data = constant(stored.data_index(), tensor.type.bytes());
    if (const std::optional<Dims> strides = std::exchange(tensor.strides, {})) {
      const Tile tile{.type = tensor.type.element, .shape = tensor.type.shape, .strides = *strides};
      tensor.data = graph_.keep(gather(tile, *tensor.data));
    }
    return id;
  }

  // No instruction makes a view. It is planned at the place of the tensor that it shows.
  const auto found = stored.allocation() == nullptr
                         ? occupants_.end()
                         : occupants_.find(place_of(*stored.allocation()));
  if (found == occupants_.end()) {
    throw InputError(
        "value {} is read before it is written; accepted: no buffers that change, and "
        "no constants in another file",
        value);
  }
  const TensorId shown = found->second;
  const TensorId view = write(value);
  if (graph_.tensors[shown].strides || graph_.tensors[view].strides) {
    throw InputError(
        "value {} is a view with its axes in another order; accepted: contiguous views", value);
  }
  graph_.nodes.push_back(vela::copy_node(graph_, "VIEW", shown, view));
  return view;
}

}  // namespace tilesim::pte
