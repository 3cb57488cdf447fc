#include "models/core/command_queue.h"

namespace tilesim {

void CommandQueue::clear() {
  entries_.clear();
  unfinished_ = 0;
  last_end_ = {};
  producer_waits_ = Waiting::none;
  consumer_waits_ = false;
}

void CommandQueue::put(DynamicInstruction& inst) {
  if (std::ssize(entries_) == depth_) {
    producer_waits_ = Waiting::for_room;
    status->block(producer_, {&inst, "room in the {} queue", consumer_});
  }
  inst.issued = status->now();
  entries_.push_back(inst);
  ++unfinished_;
  if (std::exchange(consumer_waits_, false)) status->wake(consumer_);
}

Cycles CommandQueue::drain(const DynamicInstruction& halt) {
  if (unfinished_ > 0) {
    producer_waits_ = Waiting::for_drain;
    status->block(producer_, {&halt, "the queues to empty", consumer_});
  }
  return last_end_;
}

void CommandQueue::get(DynamicInstruction& inst) {
  if (entries_.empty()) {
    consumer_waits_ = true;
    status->block(consumer_, {});
  }
  inst = entries_.front();
  entries_.pop_front();
  wake_producer(Waiting::for_room);
}

void CommandQueue::retire(Cycles end) {
  last_end_ = std::max(last_end_, end);
  if (--unfinished_ == 0) wake_producer(Waiting::for_drain);
}

void CommandQueue::wake_producer(Waiting reason) {
  if (producer_waits_ != reason) return;
  producer_waits_ = Waiting::none;
  status->wake(producer_);
}

}  // namespace tilesim
