#include "sim/frontends/cli/study_progress.h"

#include "sim/frontends/cli/progress.h"

namespace tilesim::cli {

StudyProgress::~StudyProgress() {
  if (drawn_) wipe_bar();
}

void StudyProgress::show(size_t done, size_t all, std::string_view what) {
  if (Clock::now() - start_ < std::chrono::milliseconds(500) || !ProgressBar::wanted()) return;
  drawn_ = true;
  draw_bar(static_cast<int64_t>(100 * done / all), fmt::format("{} of {} {}", done, all, what));
}

SweepListener StudyProgress::listener() {
  return {.on_progress = std::bind_front(&StudyProgress::show, this)};
}

}  // namespace tilesim::cli
