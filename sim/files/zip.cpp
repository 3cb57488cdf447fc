#include "sim/files/zip.h"

#include <minizip/unzip.h>
#include <unistd.h>

#include <utility>

#include "isa/base/error.h"

namespace tilesim {
namespace {

constexpr int64_t kAtATime = 1 << 20;

void require(bool sound) {
  if (!sound) throw InputError("the archive is damaged or cut short");
}

std::unique_ptr<void, ZipMember::Close> open_archive(const std::string& path) {
  std::unique_ptr<void, ZipMember::Close> archive(unzOpen64(path.c_str()));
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

void ZipMember::Close::operator()(void* archive) const { unzClose(archive); }

ZipMember::ZipMember(std::string path, std::string name)
    : path_(std::move(path)), name_(std::move(name)) {
  start();
  std::string unused;
  size_ = static_cast<int64_t>(current_member(archive_.get(), unused).uncompressed_size);
  require(size_ >= 0);
  skip_to(size_);
  require(unzCloseCurrentFile(archive_.get()) == UNZ_OK);  // which compares the checksum
  start();
}

void ZipMember::start() {
  // Closing a copy of the parent's handle would move the parent's place in the file.
  if (std::exchange(process_, getpid()) != getpid()) std::ignore = archive_.release();
  archive_ = open_archive(path_);
  position_ = 0;
  require(unzLocateFile(archive_.get(), name_.c_str(), /*iCaseSensitivity=*/1) == UNZ_OK);
  require(unzOpenCurrentFile(archive_.get()) == UNZ_OK);
}

void ZipMember::skip_to(int64_t offset) {
  Bytes skipped(std::min(offset - position_, kAtATime));
  while (position_ < offset) {
    read_on(ByteSpan(skipped).first(std::min(offset - position_, kAtATime)));
  }
}

void ZipMember::read_on(ByteSpan part) {
  while (!part.empty()) {
    const auto count = static_cast<int>(std::min(std::ssize(part), kAtATime));
    require(unzReadCurrentFile(archive_.get(), part.data(), count) == count);
    position_ += count;
    part = part.subspan(count);
  }
}

void ZipMember::read(int64_t offset, ByteSpan part) {
  if (offset < position_ || process_ != getpid()) start();
  skip_to(offset);
  read_on(part);
}

}  // namespace tilesim
