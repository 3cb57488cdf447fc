#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <vector>

#include "sim/frontends/cli/command_line.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"
#include "sim/frontends/cli/systemc_setup.h"
#include "sim/io/output_files.h"
#include "sim/runtime/status.h"

namespace {

using tilesim::Status;

Status fail(Status status, std::string_view message) {
  tilesim::cli::log(tilesim::cli::Level::error, message);
  return status;
}

/// Each output of a run is an open file, and a model may have thousands.
void allow_many_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Instructions and runs free their memory and ask for the same again. By default glibc gives it
/// back to the system each time, and the page faults can be most of a run.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

/// The process still dies of the signal, so that a shell's loop ends too.
void leave_nothing_behind_on_signals() {
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int signal) {
    tilesim::OutputFiles::discard_all();
    (void)raise(signal);
  };
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // as under nohup
  }
  (void)std::signal(SIGXFSZ, SIG_IGN);  // so that the write fails, as on a full disk
}

Status run(const std::vector<std::string>& words) {
  try {
    allow_many_files();
    keep_freed_memory();
    leave_nothing_behind_on_signals();
    tilesim::cli::log_systemc_reports();
    tilesim::cli::dispatch(words);
    return Status::success;
  } catch (const tilesim::cli::Mismatch& mismatch) {
    return fail(Status::mismatch, mismatch.what());
  } catch (const std::exception& error) {
    const tilesim::Failure failure = tilesim::failure_of(error);
    return fail(failure.status, failure.what());
  }
}

}  // namespace

int main(int argc, char** argv) { return static_cast<int>(run({argv + 1, argv + argc})); }
