#include "models/memory/fixed_latency.h"

#include <numeric>
#include <utility>

namespace tilesim {

/// A requester and a path whose times have all moved on by the same amount do the same again.
class FixedLatency::SeriesBooking {
 public:
  SeriesBooking(const Series& series, const Route& route, Path& path, RequestWindow& requests,
                Cycles until)
      : series_(series), route_(route), path_(path), requests_(requests), until_(until) {}

  int64_t book() && {
    const int64_t window = std::ssize(requests_.answers);
    const int64_t bursts = series_.length / series_.burst;
    const int64_t rest = series_.length % series_.burst;
    const int64_t work = Path::work_of(route_, series_.burst);
    const int64_t until_whole_cycles =
        bursts > 2 * window ? Path::per_cycle(route_) / std::gcd(Path::per_cycle(route_), work) : 1;
    const Steps along_run{bursts, std::lcm(window, until_whole_cycles), series_.burst,
                          series_.burst};
    const Steps along_row{series_.runs, window / std::gcd(window, bursts + (rest > 0 ? 1 : 0)),
                          series_.length, series_.stride};
    repeat(along_row, series_.first, [&](Address run) {
      return repeat(along_run, run, [&](Address at) { return book_burst(at, series_.burst); }) &&
             (rest == 0 || book_burst(run + (series_.length - rest), rest));
    });
    return booked_;
  }

 private:
  struct Steps {
    int64_t count;
    /// After so many, the times may repeat. Their bursts are a multiple of the window.
    int64_t period;
    int64_t bytes;
    int64_t stride;
  };

  bool book_burst(Address address, int64_t bytes) {
    if (requests_.next > until_) return false;
    requests_.send(path_.book(route_, requests_.next, address, bytes));
    booked_ += bytes;
    return true;
  }

  /// All that later bursts depend on, counted from the next request.
  [[nodiscard]] std::vector<int64_t> state() const {
    std::vector<int64_t> all = {path_.spare, (path_.free - requests_.next).count};
    all.reserve(all.size() + requests_.answers.size());
    for (const Cycles answer : requests_.answers) all.push_back((answer - requests_.next).count);
    return all;
  }

  void skip(const Steps& steps, int64_t count, Cycles time) {
    for (Cycles& answer : requests_.answers) answer += time;
    for (Cycles* moment : {&requests_.last, &requests_.next, &path_.free}) *moment += time;
    path_.next += count * steps.stride;
    booked_ += count * steps.bytes;
  }

  /// Returns whether all the steps were taken. The first is left out of any period, since it may
  /// continue an earlier transfer.
  template <class Step>
  bool repeat(const Steps& steps, Address first, Step step) {
    std::vector<int64_t> before;
    Cycles began;
    int64_t next_look = steps.count > 3 * steps.period ? 1 : steps.count;
    for (int64_t done = 0; done < steps.count; ++done) {
      if (done == next_look) {
        next_look += steps.period;
        const Cycles period = requests_.next - std::exchange(began, requests_.next);
        if (std::vector<int64_t> now = state(); now != before) {
          before = std::move(now);
        } else {
          const int64_t periods = std::clamp<int64_t>((until_ - began).count / period.count, 0,
                                                      (steps.count - 1 - done) / steps.period);
          skip(steps, periods * steps.period, period * periods);
          done += periods * steps.period;
          next_look = steps.count;
        }
      }
      if (!step(first + done * steps.stride)) return false;
    }
    return true;
  }

  const Series& series_;
  const Route& route_;
  Path& path_;
  RequestWindow& requests_;
  Cycles until_;
  int64_t booked_ = 0;
};

int64_t FixedLatency::book(const Series& series, RequestWindow& requests, Cycles until) {
  const Route& route = map_.route(series.first, series.is_write);
  return SeriesBooking(series, route, paths_[route.path], requests, until).book();
}

}  // namespace tilesim
