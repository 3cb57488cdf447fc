#include "sim/sweep/journal.h"

#include <unistd.h>

#include <filesystem>

#include "isa/base/text.h"

namespace tilesim {
namespace {

void restore_rows(std::string_view text, Sweep& sweep) {
  const std::string header = sweep.format().header();
  if (!text.starts_with(header + '\n')) throw InputError("it does not have this sweep's columns");
  const std::vector<std::string_view> lines = pieces(text, '\n');
  // A write that was cut short leaves part of a line at the end, or before the next shard's header.
  for (size_t i = 1; i + 1 < lines.size(); ++i) {
    if (lines[i].ends_with(header)) continue;
    with_context(fmt::format("line {}", i + 1), [&] { sweep.restore(lines[i]); });
  }
  // If only its line end is missing, it still shows whose file this is.
  const std::string_view id = lines.back().substr(lines.back().rfind(',') + 1);
  if (id.size() == CsvFormat::kIdLength &&
      id.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    (void)sweep.format().parse(lines.back());
  }
}

}  // namespace

Journal::Journal(std::string path, Sweep& sweep) : path_(std::move(path)), format_(sweep.format()) {
  std::error_code ignored;  // opening the file gives the reason
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
  file_.reset(std::fopen(path_.c_str(), "a+b"));
  if (!file_) throw failure();
  // Workers do not inherit this kind of lock. A file system without locks is used without.
  if (lockf(fileno(file_.get()), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES)) {
    throw InputError("{}: another sweep is writing it; give each shard a file of its own", path_);
  }
  const std::string text = contents();
  if (text.empty()) {
    append(format_.header());
    return;
  }
  try {
    restore_rows(text, sweep);
  } catch (const InputError& error) {
    throw InputError("{}: {}; it is left as it is, so remove it or name another file", path_,
                     error.what());
  }
  const auto whole_lines = static_cast<off_t>(text.rfind('\n') + 1);
  if (ftruncate(fileno(file_.get()), whole_lines) != 0) throw failure();
}

void Journal::add(const SweepRow& row) const { append(format_.line(row)); }

/// Closing any other handle of the file would end the lock.
std::string Journal::contents() const {
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (true) {
    const ssize_t count =
        pread(fileno(file_.get()), buffer.data(), buffer.size(), std::ssize(text));
    if (count < 0) throw failure();
    if (count == 0) return text;
    text.append(buffer.data(), count);
  }
}

void Journal::append(const std::string& line) const {
  if (std::fputs((line + '\n').c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    throw failure();
  }
}

InputError Journal::failure() const {
  return InputError("{}: cannot write it: {}", path_, std::generic_category().message(errno));
}

}  // namespace tilesim
