#pragma once

#include <sys/types.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "isa/base/bytes.h"
#include "sim/io/result_kinds.h"

namespace tilesim {

/// The files that one command writes. Each goes to a temporary name, and they all take their real
/// names at `commit`. Without a commit nothing stays behind, and older files stay whole.
/// A file that is there already must be empty, or an earlier result of the same kind.
class OutputFiles {
 public:
  /// No output may change one of `inputs`.
  explicit OutputFiles(std::vector<std::string> inputs);
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  /// Throws the InputError that writing there would, so that no work is done in vain.
  void require_replaceable(const std::string& path, const ResultKind& kind) const;
  /// Creates folders as needed. Throws an InputError with the path and the reason.
  void add(const std::string& path, ByteView bytes, const ResultKind& kind);
  /// The same for a file that is written piece by piece, until it is committed.
  std::function<void(std::string_view)> open(const std::string& path, const ResultKind& kind);
  /// Deletes an earlier result at `commit`, unless it is written anew.
  void retire(const std::string& path, const ResultKind& kind);
  void commit();
  /// Only that file.
  void commit(const std::string& path);

  /// Removes all that this process has not committed. It is for a signal's handler.
  static void discard_all() noexcept;

 private:
  struct Close {
    void operator()(std::FILE* file) const { (void)std::fclose(file); }
  };

  struct Staged {
    std::string path;
    /// Empty for a device or a pipe, which is written directly, and once it has its real name.
    std::string temporary;
    std::string target;
    std::unique_ptr<std::FILE, Close> file;

    void write(ByteView bytes) const;
    void close();
    void commit();
  };

  Staged& stage(const std::string& path, const ResultKind& kind);
  void create_folder(const std::string& folder);
  [[nodiscard]] bool is_input(const std::string& path) const;
  void discard() const noexcept;

  pid_t process_;  // a forked one has only a copy
  std::vector<std::string> inputs_;
  std::vector<Staged> staged_;
  std::set<std::string> paths_;
  std::vector<std::string> retired_;
  std::vector<std::string> created_folders_;
};

}  // namespace tilesim
