#include "sim/frontends/cli/progress.h"

#include <unistd.h>

#include "sim/frontends/cli/log.h"

namespace tilesim::cli {
namespace {

void draw(const std::string& line) { (void)std::fputs(("\r\x1b[K" + line).c_str(), stderr); }

}  // namespace

void draw_bar(int64_t percent, std::string_view place) {
  constexpr int64_t kWidth = 24;
  draw(fmt::format("[{:<{}}] {:3}%  {}", std::string(percent * kWidth / 100, '#'), kWidth, percent,
                   place));
}

void wipe_bar() { draw(""); }

ProgressBar::~ProgressBar() {
  if (drawn_) wipe_bar();
}

bool ProgressBar::wanted() { return isatty(STDERR_FILENO) != 0 && shows(Level::note); }

void ProgressBar::show(size_t owner, Cycles now) {
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  drawn_ = true;

  const auto operators = std::ssize(program_.operators);
  const int64_t percent =
      100 * (run_ * operators + std::min<int64_t>(static_cast<int64_t>(owner), operators)) /
      (runs_ * operators);
  const std::string place = runs_ > 1 ? fmt::format("run {} of {}", run_ + 1, runs_)
                                      : fmt::format("operator {} of {}, cycle {}", owner + 1,
                                                    operators, with_commas(now.count));
  draw_bar(percent, place);
}

}  // namespace tilesim::cli
