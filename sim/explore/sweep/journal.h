#pragma once

#include "sim/explore/sweep/sweep.h"

namespace tilesim {

/// A sweep's CSV while it grows. Each row is added in one write, so a kill loses none that ended.
class Journal {
 public:
  /// Makes the file, or gives the sweep the rows that it has, which may be those of several shards
  /// one after another. Throws an InputError, and changes nothing, if it holds anything else or if
  /// another sweep is writing it.
  Journal(std::string path, Sweep& sweep);

  void add(const SweepRow& row) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { (void)std::fclose(file); }
  };

  [[nodiscard]] std::string contents() const;
  void append(const std::string& line) const;
  [[nodiscard]] InputError failure() const;

  std::string path_;
  CsvFormat format_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace tilesim
