#include "sim/explore/sweep/journal.h"

#include <unistd.h>

#include <filesystem>

#include "isa/base/text.h"

namespace tilesim {
namespace {

bool ends_in_an_id(std::string_view line) {
  const std::string_view id = line.substr(line.rfind(',') + 1);
  return id.size() == CsvFormat::kIdLength &&
         id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Without the part of a line that a write which was cut short has left at the end.
std::string_view whole_lines(std::string_view text, const CsvFormat& format) {
  const std::string_view last = text.substr(text.rfind('\n') + 1);
  const bool as_written = text.starts_with(format.header() + '\n');
  return as_written && !ends_in_an_id(last) ? text.substr(0, text.size() - last.size()) : text;
}

/// Each header gives the layout of the rows below it. Returns the last one's.
CsvLayout restore_rows(std::string_view text, Sweep& sweep) {
  const CsvFormat& format = sweep.format();
  const std::string header = format.header();
  const std::vector<std::string_view> lines = lines_of(text);
  std::optional<CsvLayout> layout = format.layout_in_header(lines[0]);
  if (!layout) {
    throw InputError("it does not have this sweep's columns: line 1 is '{}'; accepted: {}",
                     printable(lines[0].substr(0, 2 * header.size())), header);
  }
  for (size_t i = 1; i < lines.size(); ++i) {
    // Part of a line may also come before the next shard's header.
    const std::string_view line = lines[i].ends_with(header) ? header : lines[i];
    if (std::optional<CsvLayout> next = format.layout_in_header(line)) {
      layout = std::move(next);
    } else if (line.find_first_not_of(",;\t\" ") != std::string_view::npos) {
      with_context(fmt::format("line {}", i + 1), [&] { sweep.restore(line, *layout); });
    }
  }
  return *layout;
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
  const std::string_view whole = whole_lines(text, format_);
  CsvLayout layout;
  try {
    layout = restore_rows(whole, sweep);
  } catch (const InputError& error) {
    throw InputError("{}: {}; it is left as it is, so remove it or name another file", path_,
                     error.what());
  }
  if (ftruncate(fileno(file_.get()), std::ssize(whole)) != 0) throw failure();
  if (!whole.ends_with('\n')) append("");
  if (layout != CsvLayout()) append(format_.header());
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
