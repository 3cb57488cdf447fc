#pragma once

#include <chrono>

#include "isa/program/program.h"
#include "models/interfaces/events.h"

namespace tilesim::cli {

/// On standard error, in place of the last one.
void draw_bar(int64_t percent, std::string_view place);
void wipe_bar();

/// A bar on standard error that appears once a run has lasted a while, and is wiped at its end.
/// It counts runs, and within a run the operators that the sequencer has reached.
class ProgressBar : public Listener {
 public:
  ProgressBar(const Program& program, int64_t runs) : program_(program), runs_(runs) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override;

  /// Whether there is a terminal to draw on, and the user has not asked for quiet.
  static bool wanted();

  void begin_run(int64_t run) {
    run_ = run;
    show(0, {});
  }
  void on_fetch(const DynamicInstruction& inst) override { show(inst.owner, inst.fetched); }

 private:
  void show(size_t owner, Cycles now);

  using Clock = std::chrono::steady_clock;

  const Program& program_;
  int64_t runs_;
  int64_t run_ = 0;
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(500);
  bool drawn_ = false;
};

}  // namespace tilesim::cli
