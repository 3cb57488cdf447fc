#include "sim/files/stored_array.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "isa/base/error.h"
#include "isa/base/file.h"
#include "isa/base/text.h"
#include "sim/files/npy.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostHeld = 1 << 20;

Array read_array(const std::string& path) {
  const Bytes file = read_file(path);
  return with_context(path, [&] { return parse_npy(file); });
}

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

StoredArray open_file(const std::string& path) {
  std::error_code no_size;
  const auto size = static_cast<int64_t>(fs::file_size(path, no_size));
  if (no_size || size <= kMostHeld) return {path, read_array(path)};
  const auto file = std::make_shared<OpenFile>(path);
  Bytes start(kMostHeld);
  file->read(0, start);
  const NpyHeader header = with_context(path, [&] { return parse_npy_header(start, size); });
  if (header.fortran_order || header.big_endian) return {path, read_array(path)};
  return {path,
          {header.element, header.shape},
          [file, first = header.bytes](int64_t offset, ByteSpan part) {
            file->read(first + offset, part);
          }};
}

std::vector<std::string> arrays_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const bool hidden = path.filename().string().starts_with('.');
    if (path.extension() == ".npy" && !hidden) paths.push_back(path);
  }
  if (error) throw InputError("{}: cannot read it: {}", folder, error.message());
  if (paths.empty()) throw InputError("{}: this folder has no .npy file", folder);
  std::ranges::sort(paths);
  return paths;
}

StoredArray open_folder(const std::string& folder) {
  const std::vector<std::string> paths = arrays_in(folder);
  const Array first = read_array(paths[0]);
  if (first.shape.size() > kMaxRank) {
    throw InputError("{}: it has {} axes; accepted: up to {}", printable(paths[0]),
                     first.shape.size(), kMaxRank);
  }
  const auto item = [=](size_t index) {
    Array next = read_array(paths.at(index));
    if (next.element != first.element || next.shape != first.shape) {
      throw InputError("{}: found {}; accepted: {}, as in {}", printable(paths[index]),
                       describe(next.element, next.shape), describe(first.element, first.shape),
                       printable(paths[0]));
    }
    return std::move(next.data);
  };

  const size_t size = first.data.size();
  const bool held = size * paths.size() <= kMostHeld;
  StoredArray stored{
      folder, {first.element, Dims{std::ssize(paths)}.followed_by(first.shape)}, {}, paths};
  for (size_t index = 0; index < paths.size(); ++index) {
    const Bytes bytes = item(index);
    if (held) stored.array.data.insert(stored.array.data.end(), bytes.begin(), bytes.end());
  }
  if (held) return stored;
  stored.reader = [item, size](int64_t offset, ByteSpan part) {
    for (size_t done = 0; done < part.size(); done += size) {
      std::ranges::copy(item((offset + done) / size), &part[done]);
    }
  };
  return stored;
}

}  // namespace

Array StoredArray::whole() const {
  if (!reader) return array;
  Array all{array.element, array.shape, Bytes(array.shape.product() * size_of(array.element))};
  reader(0, all.data);
  return all;
}

StoredArray open_array(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? open_folder(path) : open_file(path);
}

}  // namespace tilesim
