#include "sim/io/stored_array.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "compiler/import/onnx/model.h"
#include "isa/base/error.h"
#include "isa/base/file.h"
#include "isa/base/foreign_files.h"
#include "isa/base/text.h"
#include "isa/base/units.h"
#include "sim/io/npy.h"
#include "sim/io/zip.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostHeld = 1 << 20;

/// It reads by position, so that forked processes can share it.
class OpenFile {
 public:
  explicit OpenFile(std::string path)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw failure(std::generic_category().message(errno));
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  void read(int64_t offset, ByteSpan part) const {
    while (!part.empty()) {
      const ssize_t count = pread(descriptor_, part.data(), part.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw failure(std::generic_category().message(errno));
      if (count == 0) throw failure("it has become shorter");
      offset += count;
      part = part.subspan(count);
    }
  }

 private:
  [[nodiscard]] InputError failure(std::string_view why) const {
    return InputError("{}: cannot read it: {}", path_, why);
  }

  std::string path_;
  int descriptor_;
};

StoredArray read_array(const std::string& path) {
  Bytes file = read_file(path);
  const std::string extension = lower_case(fs::path(path).extension().string());
  const bool is_npy = as_text(file).starts_with("\x93NUMPY");
  if (is_npy) return npy_array(path, file);
  if (extension == ".bin" || extension == ".raw") {
    const Dims shape{std::ssize(file)};
    return {.path = path, .array = {DataType::uint8, shape, std::move(file)}, .raw = true};
  }
  return with_context(path, [&]() -> StoredArray {
    constexpr std::string_view kAccepted =
        "a NumPy .npy or .npz file, an ONNX .pb tensor, or raw bytes in a .bin file";
    refuse_foreign(file, kAccepted);
    if (extension != ".pb") {
      throw InputError("the file is {}; accepted: {}", file.empty() ? "empty" : "of another kind",
                       kAccepted);
    }
    onnx::StoredTensor tensor = onnx::read_tensor(file, path);
    return {.path = path, .array = std::move(tensor.array), .name = tensor.name};
  });
}

/// Reads it all, a few steps of the first axis at a time.
void read_through(const StoredArray& stored) {
  const int64_t total = stored.array.shape.product() * size_of(stored.array.element);
  const int64_t step = total / stored.array.shape[0];
  Bytes part(round_up(kMostHeld, step));
  for (int64_t offset = 0; offset < total; offset += std::ssize(part)) {
    stored.reader(offset, ByteSpan(part).first(std::min(std::ssize(part), total - offset)));
  }
}

/// Nothing unless the file of `size` bytes is a large .npy one that can be read in parts.
std::optional<StoredArray> left_in_file(const std::string& path, int64_t size,
                                        const PartReader& read) {
  if (size <= kMostHeld) return std::nullopt;
  Bytes start(kMostHeld);
  read(0, start);
  if (!as_text(start).starts_with("\x93NUMPY")) return std::nullopt;
  const NpyHeader header = with_context(path, [&] { return parse_npy_header(start, size); });
  if (header.fortran_order || header.shape.product() <= 1) return std::nullopt;

  const NpyType type = header.type;
  StoredArray stored{.path = path, .array = {type.element, header.shape}, .stored_as = type.name};
  stored.reader = [=](int64_t offset, ByteSpan part) {
    const auto in_file = [&](int64_t bytes) { return bytes / size_of(type.element) * type.size(); };
    Bytes data(in_file(std::ssize(part)));
    read(header.bytes + in_file(offset), data);
    with_context(path, [&] { std::ranges::copy(header.decode(std::move(data)), part.begin()); });
  };
  if (type.name != name_of(type.element)) read_through(stored);
  return stored;
}

}  // namespace

StoredArray npy_array(const std::string& path, ByteView file) {
  return with_context(path, [&]() -> StoredArray {
    return {.path = path,
            .array = parse_npy(file),
            .stored_as = parse_npy_header(file, std::ssize(file)).type.name};
  });
}

StoredArray open_array_file(const std::string& path) {
  std::error_code no_size;
  const auto size = static_cast<int64_t>(fs::file_size(path, no_size));
  if (no_size) return read_array(path);
  const auto read = std::bind_front(&OpenFile::read, std::make_shared<OpenFile>(path));
  std::optional<StoredArray> large = left_in_file(path, size, read);
  return large ? std::move(*large) : read_array(path);
}

StoredArray open_zipped_array(const std::string& place, const std::string& archive,
                              const std::string& member) {
  const auto file =
      with_context(place, [&] { return std::make_shared<ZipMember>(archive, member); });
  const auto read = [=](int64_t offset, ByteSpan part) {
    with_context(place, [&] { file->read(offset, part); });
  };
  if (std::optional<StoredArray> large = left_in_file(place, file->size(), read)) return *large;
  if (file->size() > kMaxFileBytes) {
    throw InputError("{}: it has {} bytes; accepted: under 2 GiB, or an array in C order", place,
                     with_commas(file->size()));
  }
  Bytes whole(file->size());
  read(0, whole);
  return npy_array(place, whole);
}

StoredArray stack_files(const std::string& folder, const std::vector<std::string>& paths) {
  StoredArray stored = read_array(paths[0]);
  Array& array = stored.array;
  if (array.shape.size() > kMaxRank) {
    throw InputError("{}: it has {} axes; accepted: up to {}", printable(paths[0]),
                     array.shape.size(), kMaxRank);
  }
  const auto item = [paths, first = stored.description()](size_t index) {
    StoredArray next = read_array(paths.at(index));
    if (next.description() != first) {
      throw InputError("{}: found {}; accepted: {}, as in {}", printable(paths[index]),
                       next.description(), first, printable(paths[0]));
    }
    return std::move(next.array.data);
  };

  const size_t size = std::exchange(array.data, {}).size();
  const bool held = size * paths.size() <= kMostHeld;
  stored.path = folder;
  stored.files = paths;
  array.shape = Dims{std::ssize(paths)}.followed_by(array.shape);
  for (size_t index = 0; index < paths.size(); ++index) {
    const Bytes bytes = item(index);
    if (held) array.data.insert(array.data.end(), bytes.begin(), bytes.end());
  }
  if (held) return stored;
  stored.reader = [item, size](int64_t offset, ByteSpan part) {
    for (size_t done = 0; done < part.size(); done += size) {
      std::ranges::copy(item((offset + done) / size), &part[done]);
    }
  };
  return stored;
}

void recode(StoredArray& stored, DataType element, const Recoding& recoding) {
  const int64_t old_size = size_of(std::exchange(stored.array.element, element));
  stored.stored_as = {};
  if (!stored.reader) {
    stored.array.data = recoding(stored.array.data, 0);
    return;
  }
  stored.reader = [=, read = stored.reader](int64_t offset, ByteSpan part) {
    const int64_t first = offset / size_of(element);
    Bytes old(part.size() / size_of(element) * old_size);
    read(first * old_size, old);
    std::ranges::copy(recoding(old, first), part.begin());
  };
  read_through(stored);
}

std::string StoredArray::description() const {
  if (raw) return counted(array.shape.back(), "raw byte");
  return fmt::format("{}{}", stored_as.empty() ? name_of(array.element) : stored_as,
                     bracketed(array.shape));
}

Array StoredArray::whole() const {
  if (!reader) return array;
  Array all{array.element, array.shape, Bytes(array.shape.product() * size_of(array.element))};
  reader(0, all.data);
  return all;
}

}  // namespace tilesim
