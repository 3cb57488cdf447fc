#include "sim/runtime/traffic.h"

#include "isa/base/interrupt.h"
#include "isa/base/limits.h"
#include "isa/base/text.h"
#include "models/memory/memory_system.h"

namespace tilesim {
namespace {

constexpr int64_t kMostTrafficBursts = 1'000'000'000;

class Requester {
 public:
  Requester(const TrafficStream& stream, int64_t burst_bytes)
      : stream_(stream),
        burst_bytes_(burst_bytes),
        burst_(stream.base / burst_bytes),
        free_(stream.in_flight, Cycles()) {}

  [[nodiscard]] Cycles next() const {
    return run_ == stream_.runs || free_.empty() ? kNever : std::max(free_.front(), after_last_);
  }
  [[nodiscard]] bool is_writing() const {
    return stream_.is_write && (run_ < stream_.runs || std::ssize(free_) < stream_.in_flight);
  }

  Burst send(size_t number) {
    const Burst sent{
        next(), Address(burst_ * burst_bytes_), burst_bytes_, stream_.is_write, number, number,
        number};
    free_.pop_front();
    after_last_ = sent.request + Cycles(1);
    ++done.bursts;
    if (++burst_ * burst_bytes_ >= stream_.base + run_ * stream_.stride + stream_.run_bytes) {
      burst_ = (stream_.base + ++run_ * stream_.stride) / burst_bytes_;
    }
    return sent;
  }

  void answer(Cycles at) {
    free_.push_back(at + Cycles(stream_.is_write ? 0 : 1));
    done.last_answer = at;
  }

  TrafficResult::Stream done;

 private:
  TrafficStream stream_;
  int64_t burst_bytes_;
  int64_t run_ = 0;
  int64_t burst_;
  /// When each place that is not in flight can be used.
  std::deque<Cycles> free_;
  Cycles after_last_;
};

}  // namespace

TrafficStream parse_stream(std::string_view text) {
  constexpr auto kFields =
      std::to_array<std::pair<std::string_view, Bounds>>({{"BASE", {0, kMaxMemoryBytes}},
                                                          {"RUN_BYTES", {1, kMaxMemoryBytes}},
                                                          {"STRIDE", {0, kMaxMemoryBytes}},
                                                          {"RUNS", {1, kMostTrafficBursts}},
                                                          {"IN_FLIGHT", {1, 4096}}});
  const std::vector<std::string_view> parts = split(text, ':');
  const std::string direction = lower_case(parts[0]);
  if (parts.size() != kFields.size() + 1 || (direction != "r" && direction != "w")) {
    throw InputError("found '{}'; accepted: R or W, then :BASE:RUN_BYTES:STRIDE:RUNS:IN_FLIGHT",
                     printable(text));
  }
  std::vector<int64_t> values;
  for (const auto& [name, bounds] : kFields) {
    const std::string_view part = parts[values.size() + 1];
    if (bounds.contains(values.emplace_back(parse_integer(part).value_or(-1)))) continue;
    throw InputError("{} is '{}'; accepted: {} to {}", name, printable(part), bounds.min,
                     bounds.max);
  }
  const TrafficStream stream{direction == "w", values[0], values[1],
                             values[2],        values[3], values[4]};
  if (Wide{stream.stride} * (stream.runs - 1) + stream.base + stream.run_bytes > kMaxMemoryBytes) {
    throw InputError("its last run ends past 1 TiB; accepted: addresses below that");
  }
  return stream;
}

std::vector<TrafficStream> parse_streams(std::span<const std::string> texts) {
  if (texts.empty()) throw InputError("there is no stream; accepted: one or more");
  std::vector<TrafficStream> streams;
  for (const std::string& text : texts) {
    streams.push_back(with_context(fmt::format("--stream {}", printable(text)),
                                   [&] { return parse_stream(text); }));
  }
  return streams;
}

TrafficResult run_traffic(std::span<const TrafficStream> streams, const Settings& machine) {
  const DramDevice* device = machine.memory.device;
  TrafficResult result{.burst_bytes =
                           device != nullptr ? device->burst_bytes : machine.dma.burst_bytes};
  std::vector<Requester> requesters;
  for (const TrafficStream& stream : streams) {
    if (Wide{ceil_div(stream.run_bytes, result.burst_bytes)} * stream.runs > kMostTrafficBursts) {
      throw InputError("stream {} has more bursts than the {} that are accepted", requesters.size(),
                       with_commas(kMostTrafficBursts));
    }
    requesters.emplace_back(stream, result.burst_bytes);
  }
  MemorySystem memories({}, machine);
  for (bool writing = true;;) {
    leave_if_interrupted();
    if (writing && std::ranges::none_of(requesters, &Requester::is_writing)) {
      writing = false;
      memories.stop_batching_writes();
    }
    const auto first = std::ranges::min_element(requesters, {}, &Requester::next);
    if (const std::optional<Completion> answer = memories.timing().complete(first->next())) {
      requesters[answer->tag].answer(result.cycles = answer->at);
    } else if (first->next() != kNever) {
      memories.timing().submit(first->send(first - requesters.begin()));
    } else {
      break;
    }
  }
  result.cycles = std::max(result.cycles, memories.drain());
  result.memories = memories.stats_until(result.cycles);
  for (const Requester& one : requesters) result.streams.push_back(one.done);
  return result;
}

}  // namespace tilesim
