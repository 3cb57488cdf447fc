#include "models/units/queue_unit.h"

namespace tilesim {

void QueueUnit::start(const CoreRun& run) {
  last_end_ = {};
  unretired_.clear();
  awaiting_earlier_ = false;
  UnitModule::start(run);
}

void QueueUnit::run() {
  while (true) {
    commands->get(current_);
    current_.start = current_.work_start = status->now();
    const Cycles free = current_.decoded.is_ordering() ? synchronize() : execute(current_);
    // What ends past the limit faults here, where it can still be named.
    if (current_.end > status->deadline()) status->sleep_until(current_.end);
    if (current_.end == kUnknown || !unretired_.empty()) {
      unretired_.push_back(current_);
    } else {
      retire(current_);
    }
    status->sleep_until(free);
  }
}

Cycles QueueUnit::synchronize() {
  current_.end = current_.start;
  if (current_.decoded.waits()) {
    sync->acquire(current_.counter(), current_);
    current_.end = status->now();
    // A unit is not stalled while earlier transfers are still under way.
    if (unretired_.empty()) {
      publish_stall(current_.wait_cause(), std::max(current_.start, last_end_));
    }
  }
  return current_.start;
}

void QueueUnit::retire(DynamicInstruction& inst) {
  if (inst.decoded.signals()) {
    inst.end = std::max(inst.end, last_end_);
    sync->signal(inst.counter(), inst.end);
  } else if (!inst.decoded.waits()) {
    write_back(inst);
  }
  last_end_ = std::max(last_end_, inst.end);
  publish(&Listener::on_end, inst);
  commands->retire(inst.end);
}

void QueueUnit::on_transfer_end(Cycles end) {
  unretired_.front().end = end;
  for (; !unretired_.empty() && unretired_.front().end != kUnknown; unretired_.pop_front()) {
    retire(unretired_.front());
  }
  if (unretired_.empty() && std::exchange(awaiting_earlier_, false)) status->wake(id());
}

void QueueUnit::on_transfer_fault(const Fault& fault) {
  status->fail(unretired_.front(), std::make_exception_ptr(fault));
}

Cycles QueueUnit::await_earlier() {
  if (!unretired_.empty()) {
    awaiting_earlier_ = true;
    status->block(id(), {&current_, "earlier transfers", id()});
  }
  return last_end_;
}

}  // namespace tilesim
