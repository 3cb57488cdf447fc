#include "sim/files/zip.h"

#include <minizip/unzip.h>

#include <memory>

#include "isa/base/error.h"
#include "isa/base/limits.h"

namespace tilesim {
namespace {

void require(bool sound) {
  if (!sound) throw InputError("the archive is damaged or cut short");
}

struct Close {
  void operator()(unzFile archive) const { unzClose(archive); }
};

std::unique_ptr<void, Close> open_archive(const std::string& path) {
  std::unique_ptr<void, Close> archive(unzOpen64(path.c_str()));
  require(archive != nullptr);
  return archive;
}

unz_file_info64 current_member(unzFile archive, std::string& name) {
  unz_file_info64 info{};
  require(unzGetCurrentFileInfo64(archive, &info, name.data(), name.size(), nullptr, 0, nullptr,
                                  0) == UNZ_OK);
  return info;
}

}  // namespace

std::vector<std::string> zip_members(const std::string& path) {
  const auto archive = open_archive(path);
  std::vector<std::string> names;
  int status = unzGoToFirstFile(archive.get());
  for (; status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
    std::string& name = names.emplace_back();
    name.resize(current_member(archive.get(), name).size_filename);
    current_member(archive.get(), name);
  }
  require(status == UNZ_END_OF_LIST_OF_FILE);
  return names;
}

Bytes read_zip_member(const std::string& path, const std::string& name) {
  const auto archive = open_archive(path);
  require(unzLocateFile(archive.get(), name.c_str(), /*iCaseSensitivity=*/1) == UNZ_OK);
  std::string unused;
  const uint64_t size = current_member(archive.get(), unused).uncompressed_size;
  if (size > kMaxFileBytes) throw InputError("it has {} bytes; accepted: under 2 GiB", size);
  require(unzOpenCurrentFile(archive.get()) == UNZ_OK);
  // The size is only a claim, so the room grows with what is really there.
  Bytes bytes;
  while (bytes.size() < size) {
    const size_t filled = bytes.size();
    const auto more = static_cast<int>(std::min<uint64_t>(size - filled, 1 << 20));
    bytes.resize(filled + more);
    require(unzReadCurrentFile(archive.get(), &bytes[filled], more) == more);
  }
  require(unzCloseCurrentFile(archive.get()) == UNZ_OK);  // which compares the checksum
  return bytes;
}

}  // namespace tilesim
