#include "sim/runtime/processes.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <vector>

#include "isa/base/error.h"

namespace tilesim {
namespace {

InputError host_refuses(std::string_view what, int error) {
  return InputError("the host cannot {}: {}", what, std::generic_category().message(error));
}

/// Never returns, and runs no destructor: those belong to the parent. An exception aborts.
[[noreturn]] void serve(int pipe, const std::function<std::string()>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::string output = work();
  for (std::string_view rest = output; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
  _exit(0);
}

class Child {
 public:
  Child(size_t index, const std::function<std::string()>& work) : index(index) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw host_refuses("make a pipe", errno);
    pid_ = fork();
    const int error = errno;
    if (pid_ == 0) serve(ends[1], work);
    close(ends[1]);
    pipe = ends[0];
    if (pid_ > 0) return;
    close(pipe);
    throw host_refuses("start a process", error);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe);
    if (pid_ == 0) return;
    kill(pid_, SIGKILL);
    reap();
  }

  /// Returns whether there may be more.
  bool read_some() {
    std::array<char, 1 << 16> buffer{};
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count > 0) output_.append(buffer.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }

  ProcessResult finish() {
    const int status = reap();
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    if (WIFSIGNALED(status)) {
      const int signal = WTERMSIG(status);
      return {"", fmt::format("signal {} ({})", signal, strsignal(signal)), seconds};
    }
    if (status != 0) return {"", fmt::format("exit status {}", WEXITSTATUS(status)), seconds};
    return {std::move(output_), "", seconds};
  }

  const size_t index;
  int pipe;

 private:
  int reap() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

  pid_t pid_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::string output_;
};

}  // namespace

size_t usable_processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void run_in_processes(size_t count, size_t at_once, const std::function<std::string(size_t)>& work,
                      const std::function<void(size_t, ProcessResult)>& done) {
  if (at_once == kNoProcesses) {
    for (size_t i = 0; i < count; ++i) done(i, {work(i)});
    return;
  }
  std::list<Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && running.size() < at_once; ++next) {
      running.emplace_back(next, [&] { return work(next); });
    }
    std::vector<pollfd> pipes;
    pipes.reserve(running.size());
    for (const Child& child : running) pipes.push_back({child.pipe, POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), -1) < 0 && errno != EINTR) {
      throw host_refuses("wait for a process", errno);
    }
    auto child = running.begin();
    for (const pollfd& pipe : pipes) {
      const auto current = child++;
      if (pipe.revents == 0 || current->read_some()) continue;
      done(current->index, current->finish());
      running.erase(current);
    }
  }
}

}  // namespace tilesim
