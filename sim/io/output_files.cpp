#include "sim/io/output_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "isa/base/error.h"
#include "isa/base/file.h"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

InputError cannot_write(const std::string& path, std::error_code error) {
  return InputError("{}: cannot write it: {}", path, error.message());
}

InputError cannot_write(const std::string& path) {
  return cannot_write(path, {errno, std::generic_category()});
}

/// While one exists, no handler sees the lists half changed, and no signal splits a commit.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::vector<const OutputFiles*> alive;

bool holds(const std::string& path, ByteView bytes) {
  std::error_code ignored;
  return fs::file_size(path, ignored) == bytes.size() && std::ranges::equal(read_file(path), bytes);
}

}  // namespace

OutputFiles::OutputFiles(std::vector<std::string> inputs)
    : process_(getpid()), inputs_(std::move(inputs)) {
  const HeldSignals held;
  alive.push_back(this);
}

OutputFiles::~OutputFiles() {
  const HeldSignals held;
  discard();
  std::erase(alive, this);
}

void OutputFiles::discard() const noexcept {
  if (getpid() != process_) return;
  for (const Staged& file : staged_) {
    if (!file.temporary.empty()) unlink(file.temporary.c_str());
  }
  for (size_t i = created_folders_.size(); i-- > 0;) rmdir(created_folders_[i].c_str());
}

void OutputFiles::discard_all() noexcept {
  for (const OutputFiles* files : alive) files->discard();
}

bool OutputFiles::is_input(const std::string& path) const {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && std::ranges::any_of(inputs_, [&](const auto& input) {
           return fs::equivalent(input, path, ignored);
         });
}

void OutputFiles::require_replaceable(const std::string& path, const ResultKind& kind) const {
  if (is_input(path)) {
    throw InputError("{}: this is also an input, and would be overwritten", path);
  }
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored) || is_of_kind(path, kind))
    return;
  throw InputError("{}: this is not {}, and would be lost; move it away, or write elsewhere", path,
                   kind.name);
}

void OutputFiles::create_folder(const std::string& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return;
  create_folder(fs::path(folder).parent_path());
  if (fs::create_directory(folder, error)) created_folders_.push_back(folder);
  if (error) throw InputError("{}: cannot make this folder: {}", folder, error.message());
}

void OutputFiles::Staged::write(ByteView bytes) const {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size())
    throw cannot_write(path);
}

void OutputFiles::Staged::close() {
  if (file && std::fclose(file.release()) != 0) throw cannot_write(path);
}

void OutputFiles::Staged::commit() {
  if (temporary.empty()) return;
  std::error_code error;
  fs::rename(temporary, target, error);
  if (error) throw cannot_write(path, error);
  temporary.clear();
}

OutputFiles::Staged& OutputFiles::stage(const std::string& path, const ResultKind& kind) {
  const auto opened = [&](const std::string& name, const char* mode) {
    std::unique_ptr<std::FILE, Close> file(std::fopen(name.c_str(), mode));
    if (!file) throw cannot_write(path);
    return file;
  };
  std::error_code error;
  // A device or a pipe cannot be replaced, and a folder gives the right error.
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    Staged direct{.path = path, .file = opened(path, "wb")};  // a pipe may keep this waiting
    const HeldSignals held;
    return staged_.emplace_back(std::move(direct));
  }
  require_replaceable(path, kind);
  const HeldSignals held;
  create_folder(fs::path(path).parent_path());
  const fs::path target = fs::weakly_canonical(path, error);  // so that a link stays one
  if (error) throw cannot_write(path, error);
  if (!paths_.insert(target).second) {
    throw InputError("{}: two outputs would both be written there", path);
  }
  const std::string name = fmt::format(".tilesim-{}-{}.tmp", getpid(), staged_.size());
  const std::string temporary = target.parent_path() / name;
  Staged& staged = staged_.emplace_back(Staged{path, temporary, target, opened(temporary, "wbx")});
  if (const fs::file_status old = fs::status(target, error); fs::exists(old)) {
    fs::permissions(temporary, old.permissions(), error);
  }
  return staged;
}

void OutputFiles::add(const std::string& path, ByteView bytes, const ResultKind& kind) {
  if ((is_input(path) || !kind.mark) && holds(path, bytes)) return;
  Staged& staged = stage(path, kind);
  staged.write(bytes);
  staged.close();
}

std::function<void(std::string_view)> OutputFiles::open(const std::string& path,
                                                        const ResultKind& kind) {
  stage(path, kind);
  return [this, index = staged_.size() - 1](std::string_view text) {
    staged_.at(index).write(bytes_of(text));
  };
}

void OutputFiles::retire(const std::string& path, const ResultKind& kind) {
  require_replaceable(path, kind);
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) retired_.push_back(path);
}

void OutputFiles::commit() {
  for (Staged& staged : staged_) staged.close();  // which may fail, before any file is replaced
  const HeldSignals held;
  for (Staged& staged : staged_) staged.commit();
  for (const std::string& path : std::exchange(retired_, {})) {
    std::error_code error;
    if (!paths_.contains(fs::weakly_canonical(path, error))) fs::remove(path, error);
    if (error) throw cannot_write(path, error);
  }
  staged_.clear();
  created_folders_.clear();
}

void OutputFiles::commit(const std::string& path) {
  for (Staged& staged : staged_) {
    if (staged.path != path) continue;
    staged.close();
    const HeldSignals held;
    staged.commit();
  }
}

}  // namespace tilesim
