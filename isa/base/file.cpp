#include "isa/base/file.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim {

namespace {

InputError unreadable(const std::string& path) {
  return InputError("{}: cannot read it: {}", path, std::generic_category().message(errno));
}

auto open_file(const std::string& path) {
  const auto close = [](std::FILE* file) { (void)std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) throw unreadable(path);
  return file;
}

}  // namespace

Bytes read_file(const std::string& path) {
  const auto file = open_file(path);

  // A pipe has no size, so read until the buffer is not filled.
  std::error_code no_size;
  const size_t size = std::filesystem::file_size(path, no_size);
  Bytes bytes;
  for (size_t room = no_size ? 1 << 16 : size + 1; room - 1 <= kMaxFileBytes; room *= 2) {
    const size_t filled = bytes.size();
    bytes.resize(room);
    bytes.resize(filled + std::fread(&bytes[filled], 1, room - filled, file.get()));
    if (std::ferror(file.get()) != 0) throw unreadable(path);
    if (bytes.size() < room) return bytes;
  }
  throw InputError("{}: the file is too large; accepted: under 2 GiB", path);
}

SharedBytes map_file(const std::string& path) {
  const auto file = open_file(path);
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError("{}: cannot read it: {}", path, error.message());
  if (size == 0) return {};
  void* const pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (pages == MAP_FAILED) throw unreadable(path);
  const std::shared_ptr<void> owner(pages, [size](void* start) { munmap(start, size); });
  return {owner, {static_cast<const uint8_t*>(pages), size}};
}

std::string path_beside(const std::string& neighbour, const std::string& relative) {
  return std::filesystem::path(neighbour).parent_path() / relative;
}

}  // namespace tilesim
