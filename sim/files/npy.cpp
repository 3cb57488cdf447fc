#include "sim/files/npy.h"

#include "isa/base/error.h"
#include "isa/base/text.h"
#include "isa/data/tile.h"

namespace tilesim {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's codes, in the order of DataType.
constexpr std::array<std::string_view, kDataTypeNames.size()> kCodes = {"i1", "u1", "i2", "i4",
                                                                        "i8", "f2", "f4", "b1"};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

/// The header is a Python dictionary. Gives what follows a key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("the .npy header has no '{}'", key);
  return trimmed(header.substr(colon + 1));
}

DataType type_of(std::string_view descr) {
  const auto* code = std::ranges::find(kCodes, descr.substr(std::min<size_t>(1, descr.size())));
  if (code != kCodes.end()) return static_cast<DataType>(code - kCodes.begin());
  throw InputError("its type is '{}'{}; accepted: {}", printable(descr),
                   descr.ends_with("f8") ? " (float64)" : "", join(kDataTypeNames));
}

Dims shape_of(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) {
    throw InputError("the shape in the .npy header is not a tuple");
  }
  Dims shape;
  for (std::string_view rest = trimmed(text.substr(1, end - 1)); !rest.empty();) {
    const size_t comma = std::min(rest.find(','), rest.size());
    const std::optional<int64_t> size = parse_integer(trimmed(rest.substr(0, comma)));
    if (!size || *size < 0 || shape.size() == Dims::kCapacity) {
      throw InputError("its shape is {}; accepted: up to {} sizes from 0",
                       printable(text.substr(0, end + 1)), Dims::kCapacity);
    }
    shape.push_back(*size);
    rest = trimmed(rest.substr(std::min(comma + 1, rest.size())));
  }
  return shape;
}

Bytes from_fortran_order(DataType element, const Dims& shape, ByteView data) {
  Tile tile{.type = element, .shape = shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    tile.strides.push_back(size_of(element) * shape.part(0, axis).product());
  }
  return gather(tile, data);
}

}  // namespace

NpyHeader parse_npy_header(ByteView start, int64_t file_size) {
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
  const NpyHeader header{type_of(descr), shape_of(after_key(text, "shape")),
                         after_key(text, "fortran_order").starts_with("True"),
                         descr.starts_with('>'), prefix + length};
  const int64_t size = size_of(header.element);
  const int64_t data = file_size - header.bytes;
  if (data % size != 0 || data / size != header.shape.product()) {
    throw InputError("it has {} bytes of data, which is not the size of {}", data,
                     describe(header.element, header.shape));
  }
  return header;
}

Array parse_npy(ByteView file) {
  const auto [element, shape, fortran, big_endian, bytes] =
      parse_npy_header(file, std::ssize(file));
  const ByteView data = file.subspan(bytes);
  Array array{element, shape,
              fortran && !data.empty() ? from_fortran_order(element, shape, data) : copy_of(data)};
  for (auto at = array.data.begin(); big_endian && at != array.data.end(); at += size_of(element)) {
    std::reverse(at, at + size_of(element));
  }
  return array;
}

Bytes format_npy_header(DataType element, const Dims& shape) {
  constexpr int64_t kPrefix = 10;
  constexpr int64_t kAlignment = 64;
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(element) == 1 ? '|' : '<', kCodes.at(static_cast<size_t>(element)),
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
  file.insert(file.end(), array.data.begin(), array.data.end());
  return file;
}

}  // namespace tilesim
