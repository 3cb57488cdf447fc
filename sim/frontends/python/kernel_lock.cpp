#include "sim/frontends/python/kernel_lock.h"

#include <Python.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <mutex>

#include "isa/base/interrupt.h"

namespace tilesim::python {
namespace {

constexpr std::chrono::milliseconds kPatience{20};

std::timed_mutex kernel;
/// Of the work that holds the lock.
const std::atomic<bool>* current_stop = nullptr;

void work_locked(const std::function<void()>& work, const std::atomic<bool>& stop) {
  std::unique_lock lock(kernel, std::defer_lock);
  while (!lock.try_lock_for(kPatience)) {
    if (stop) return;
  }
  current_stop = &stop;
  work();
}

}  // namespace

void set_up_kernel_lock() {
  wants_interrupt = [] { return current_stop->load(std::memory_order_relaxed); };
  // Neither a forked child nor the destructors at exit may find a simulation half done.
  pthread_atfork([] { kernel.lock(); }, [] { kernel.unlock(); }, [] { kernel.unlock(); });
  Py_AtExit([] { kernel.lock(); });
}

// The work has a thread of its own, so that signals' handlers run on the caller's stack and not on
// the small one of a SystemC process.
bool with_kernel_lock(const std::function<void()>& work) {
  const bool python_was_alive = Py_IsInitialized() != 0;
  std::atomic<bool> stop = false;
  std::future<void> result = std::async(std::launch::async, [&] { work_locked(work, stop); });
  for (bool done = false; !done;) {
    PyThreadState* state = PyEval_SaveThread();
    done = result.wait_for(kPatience) == std::future_status::ready;
    while (python_was_alive && Py_IsInitialized() == 0) {  // a daemon thread, left behind
      stop = true;
      pause();
    }
    PyEval_RestoreThread(state);
    if (!stop && PyErr_CheckSignals() != 0) stop = true;
  }
  if (stop) return false;
  result.get();
  return true;
}

}  // namespace tilesim::python
