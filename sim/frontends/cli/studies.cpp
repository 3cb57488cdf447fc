#include "sim/frontends/cli/studies.h"

#include "sim/frontends/cli/progress.h"

#include "isa/base/file.h"
#include "sim/explore/json.h"
#include "sim/explore/text.h"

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

RunStudies::RunStudies(const Arguments& arguments, const Session& session)
    : arguments_(arguments), session_(session) {
  if (const auto& path = arguments.studying.labels)
    judge_.read_labels(session, *path, read_file(*path));
}

bool RunStudies::judges_outputs() const {
  return !has_default_numerics(session_.machine()) || !judge_.labels.empty();
}

void RunStudies::follow(const RunResult& result) {
  StudyProgress progress;
  const int64_t runs = result.report.runs;
  const RunOptions running = run_options(arguments_);
  if (!has_default_numerics(session_.machine()) && !arguments_.timing_only &&
      session_.program().has_values()) {
    const auto on_run = [&](int64_t run) {
      progress.show(run, runs, "runs with the default numerics");
    };
    judge_.run_reference(session_,
                         {.options = running,
                          .on_run = on_run,
                          .processes = arguments_.processes ? processes_of(arguments_) : 1});
  } else if (!judge_.labels.empty()) {
    judge_.reference = result.outputs;
  }
  quality_ = judge_.judge(session_, result.outputs);
  if (quality_) text_ += quality_text(*quality_, runs);
  if (!arguments_.studying.what_if) return;

  const int64_t cycles = result.report.cycles().count;
  ranking_ = rank_resources({session_.path(), session_, session_.machine(), running}, cycles,
                            processes_of(arguments_), progress.listener());
  text_ += what_if_text(ranking_, cycles);
}

std::string RunStudies::json(const Report& report) const {
  return with_studies(to_json(report), quality_, ranking_);
}

}  // namespace tilesim::cli
