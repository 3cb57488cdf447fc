#include "sim/frontends/cli/studies.h"

#include "sim/frontends/cli/progress.h"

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

RunStudies::RunStudies(const Arguments& arguments, SweepTarget& subject)
    : arguments_(arguments), subject_(subject) {
  subject.running = run_options(arguments);
  if (arguments.studying.labels) subject.read_labels(*arguments.studying.labels);
}

bool RunStudies::judges_outputs() const {
  return subject_.base.numerics != default_settings().numerics || !subject_.labels.empty();
}

void RunStudies::follow(const RunResult& result) {
  StudyProgress progress;
  const int64_t runs = result.report.runs;
  if (subject_.base.numerics != default_settings().numerics && !arguments_.timing_only) {
    subject_.run_reference(
        [&](int64_t run) { progress.show(run, runs, "runs with the default numerics"); },
        arguments_.processes ? processes_of(arguments_) : 1);
  } else if (!subject_.labels.empty()) {
    subject_.reference = result.outputs;
  }
  quality_ = subject_.judge(result.outputs);
  if (quality_) text_ += quality_text(*quality_, runs);

  if (!arguments_.studying.what_if) return;
  const int64_t cycles = result.report.cycles().count;
  ranking_ = rank_resources(subject_, cycles, processes_of(arguments_), progress.listener());
  text_ += what_if_text(ranking_, cycles);
}

std::string RunStudies::json(const Report& report) const {
  return with_studies(to_json(report), quality_, ranking_);
}

}  // namespace tilesim::cli
