#include "sim/io/npy.h"

#include <cmath>
#include <limits>

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/layout/tile.h"

namespace tilesim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// Our own types, and then those that are converted as they are read.
constexpr auto kNpyTypes = [] {
  using enum DataType;
  constexpr std::array kConverted = {NpyType{"u4", "uint32", int64}, NpyType{"u8", "uint64", int64},
                                     NpyType{"f8", "float64", float32}};
  constexpr size_t kLacking = std::ranges::count(kTypes, "", &TypeDef::numpy);
  std::array<NpyType, kTypes.size() - kLacking + kConverted.size()> all{};
  auto* next = all.begin();
  for (const TypeDef& def : kTypes) {
    if (!def.numpy.empty()) *next++ = {def.numpy, def.name, def.type};
  }
  std::ranges::copy(kConverted, next);
  return all;
}();

/// The header is a Python dictionary. Gives what follows a key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("the .npy header has no '{}'", key);
  return trimmed(header.substr(colon + 1));
}

NpyType type_of(std::string_view descr) {
  const auto* type =
      std::ranges::find(kNpyTypes, descr.substr(std::min<size_t>(1, descr.size())), &NpyType::code);
  if (type != kNpyTypes.end()) return *type;
  throw InputError("its type is '{}'; accepted: {}", printable(descr),
                   join(kNpyTypes, ", ", &NpyType::name));
}

template <class Stored, class Element>
Bytes recast(ByteView stored) {
  const size_t count = stored.size() / sizeof(Stored);
  Bytes elements(count * sizeof(Element));
  for (size_t i = 0; i < count; ++i) {
    const auto value = load_as<Stored>(&stored[i * sizeof(Stored)]);
    // An infinity would be no rounding of a finite value.
    const bool finite = !std::isinf(static_cast<double>(value));
    if (finite &&
        std::fabs(static_cast<long double>(value)) > std::numeric_limits<Element>::max()) {
      throw InputError("it holds {}; accepted: sizes up to {}", value,
                       std::numeric_limits<Element>::max());
    }
    store_as(&elements[i * sizeof(Element)], static_cast<Element>(value));
  }
  return elements;
}

Dims shape_of(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) {
    throw InputError("the shape in the .npy header is not a tuple");
  }
  Dims shape;
  for (std::string_view rest = trimmed(text.substr(1, end - 1)); !rest.empty();) {
    const size_t comma = std::min(rest.find(','), rest.size());
    std::string_view digits = trimmed(rest.substr(0, comma));
    if (digits.ends_with('L')) digits.remove_suffix(1);  // from Python 2
    const std::optional<int64_t> size = parse_integer(digits);
    if (!size || *size < 0 || shape.size() == Dims::kCapacity) {
      throw InputError("its shape is {}; accepted: up to {} sizes from 0",
                       printable(text.substr(0, end + 1)), Dims::kCapacity);
    }
    shape.push_back(*size);
    rest = trimmed(rest.substr(std::min(comma + 1, rest.size())));
  }
  return shape;
}

Bytes from_fortran_order(const Array& array) {
  const auto& [element, shape, data] = array;
  Tile tile{.type = element, .shape = shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tile.strides.push_back(size_of(element) * shape.part(0, axis).product());
  }
  return gather(tile, data);
}

struct HeaderText {
  std::string_view text;
  std::string_view descr;
  /// The data come after so many.
  int64_t bytes;
};

HeaderText split_header(ByteView start) {
  if (!as_text(start).starts_with(kMagic) || start.size() < 12) {
    throw InputError("this is not a NumPy .npy file; accepted: one that numpy.save writes");
  }
  const uint8_t version = start[kMagic.size()];
  if (version < 1 || version > 3) {
    throw InputError("its .npy version is {}; accepted: 1 to 3", version);
  }
  const int64_t prefix = version == 1 ? 10 : 12;
  const int64_t length = version == 1 ? load_as<uint16_t>(&start[8]) : load_as<uint32_t>(&start[8]);
  if (length > std::ssize(start) - prefix) throw InputError("the .npy header is cut short");
  const std::string_view text = as_text(start.subspan(prefix, length));

  std::string_view descr = after_key(text, "descr");
  if (!descr.empty()) descr = descr.substr(1, descr.find(descr[0], 1) - 1);
  return {text, descr, prefix + length};
}

}  // namespace

Bytes NpyHeader::decode(Bytes stored) const {
  for (auto at = stored.begin(); big_endian && at != stored.end(); at += type.size()) {
    std::reverse(at, at + type.size());
  }
  if (type.code == definition_of(type.element).numpy) return stored;
  if (type.code == "u4") return recast<uint32_t, int64_t>(stored);
  if (type.code == "u8") return recast<uint64_t, int64_t>(stored);
  return recast<double, float>(stored);
}

NpyHeader parse_npy_header(ByteView start, int64_t file_size) {
  const auto [text, descr, bytes] = split_header(start);
  const NpyHeader header{type_of(descr), shape_of(after_key(text, "shape")),
                         after_key(text, "fortran_order").starts_with("True"),
                         descr.starts_with('>'), bytes};
  const int64_t size = header.type.size();
  const int64_t data = file_size - header.bytes;
  if (data % size != 0 || data / size != header.shape.product()) {
    throw InputError("it has {} bytes of data, which is not the size of {}{}", data,
                     header.type.name, bracketed(header.shape));
  }
  return header;
}

Array parse_npy(ByteView file) {
  const NpyHeader header = parse_npy_header(file, std::ssize(file));
  Array array{header.type.element, header.shape,
              header.decode(copy_of(file.subspan(header.bytes)))};
  if (header.fortran_order && !array.data.empty()) array.data = from_fortran_order(array);
  return array;
}

ByteView npy_bytes(ByteView file) {
  const auto [text, descr, bytes] = split_header(file);
  if (descr == "|O") return {};
  if (descr == "|u1" || descr.starts_with("|S")) return file.subspan(bytes);
  throw InputError("its type is '{}'; accepted: bytes", printable(descr));
}

Bytes format_npy_header(DataType element, const Dims& shape) {
  constexpr int64_t kPrefix = 10;
  constexpr int64_t kAlignment = 64;
  element = numpy_type(element);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(element) == 1 ? '|' : '<', definition_of(element).numpy,
                                 join(shape), shape.size() == 1 ? "," : "");
  text.resize(round_up(kPrefix + std::ssize(text) + 1, kAlignment) - kPrefix, ' ');
  text.back() = '\n';

  Bytes header(kPrefix + text.size());
  std::ranges::copy(kMagic, header.begin());
  header[kMagic.size()] = 1;
  store_as(&header[8], static_cast<uint16_t>(text.size()));
  std::ranges::copy(text, header.begin() + kPrefix);
  return header;
}

Bytes format_npy(const Array& array) {
  Bytes file = format_npy_header(array.element, array.shape);
  const Bytes values = numpy_values(array.element, array.data);
  file.insert(file.end(), values.begin(), values.end());
  return file;
}

}  // namespace tilesim
