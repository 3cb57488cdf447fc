#include <fmt/compile.h>

#include <unordered_map>

#include "isa/base/text.h"
#include "sim/observe/debug/instruction_names.h"
#include "sim/observe/trace/levels.h"
#include "sim/observe/trace/occupancy.h"
#include "sim/observe/trace/slicer.h"
#include "sim/observe/trace/trace.h"

namespace tilesim {
namespace {

// Viewers know processes and threads, and list them by number.
constexpr int kOperatorsProcess = 1;
int process_of(size_t core) { return 2 + static_cast<int>(core); }
constexpr size_t kFirstOperatorThread = 100;
size_t thread_of(Unit unit) { return 10 + index_of(unit); }

/// For each unit there is a level of its unfinished instructions, and one of its rate of work.
constexpr size_t kLevelsOfCore = 2 * kMaxUnits;
size_t queue_level(UnitId id) { return id.core * kLevelsOfCore + index_of(id.unit); }
size_t rate_level(UnitId id) { return queue_level(id) + kMaxUnits; }
std::string_view work_of(UnitRole role) { return role == UnitRole::compute ? "MACs" : "bytes"; }

constexpr int64_t kThousand = 1000;

/// "12.345" for 12345.
std::string thousandths(int64_t value) {
  std::string fraction = std::to_string(kThousand + value % kThousand);
  fraction[0] = '.';
  return std::to_string(value / kThousand) += fraction;
}

size_t longest_text(std::string_view text) { return text.size(); }
size_t longest_text(std::integral auto /*number*/) { return 20; }

/// For the inside of a JSON string.
std::string json_escaped(std::string_view name) {
  std::string text;
  for (const char c : printable(name)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text;
}

class ChromeTrace : public Slicer {
 public:
  ChromeTrace(const Program& program, const Settings& machine, TextSink sink)
      : program_(program),
        clock_{kThousand / machine.clock_mhz},
        sink_(std::move(sink)),
        spans_(program.operators.size()),
        occupancy_(program.cores, Occupancy(program)) {
    sink_(fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"clock_mhz":{}}},"traceEvents":[)",
                      machine.clock_mhz));
    name("process", kOperatorsProcess, 0, "operators");
  }

  void on_begin(const UnitTable& table) override {
    Slicer::on_begin(table);
    for (size_t core = 0; core < program_.cores; ++core) {
      name("process", process_of(core), 0,
           program_.cores > 1 ? fmt::format("core {}", core) : "units");
      for (const UnitInfo& row : table)
        name("thread", process_of(core), thread_of(row.unit), row.name);
    }
  }

  void on_fetch(const DynamicInstruction& inst) override {
    Slicer::on_fetch(inst);
    Cycles& begin = spans_[inst.owner].begin;
    begin = inst.number == 0 ? Cycles(0) : std::min(begin, inst.fetched);
  }

  void on_issue(const DynamicInstruction& inst) override {
    Slicer::on_issue(inst);
    spans_[inst.owner].end = std::max(spans_[inst.owner].end, inst.issued);
    levels_.settle(horizon());
  }

  void on_end(const DynamicInstruction& inst) override {
    Slicer::on_end(inst);
    occupancy_[inst.core].add(inst);
  }

  void after_run(ByteView /*memory*/) override {
    levels_.settle(kNever);
    for (size_t core = 0; core < program_.cores; ++core) write_occupancy(core);
    write_operators();
    flush();
    sink_("\n]}\n");
  }

 private:
  struct Span {
    Cycles begin = kNever;
    Cycles end;
  };

  /// A trace has several events for each instruction. Formatting them straight into an array takes
  /// a third of the time that a growing buffer does.
  template <class Format, class... Values>
  void event(const Format& format, const Values&... values) {
    constexpr size_t kLongestFormat = 256;
    const size_t most = (kLongestFormat + ... + longest_text(values));
    if (pending_.size() - used_ < most) {
      flush();
      pending_.resize(std::max(pending_.size(), most));
    }
    char* end = std::ranges::copy(std::exchange(separator_, ",\n"), &pending_[used_]).out;
    used_ = fmt::format_to(end, format, values...) - pending_.data();
  }
  void flush() { sink_({pending_.data(), std::exchange(used_, 0)}); }

  void name(std::string_view what, int process, size_t thread, std::string_view text) {
    event(FMT_COMPILE(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})"),
          what, process, thread, text);
  }

  void counter(size_t core, std::string_view title, std::string_view unit, Cycles at,
               std::string_view value) {
    event(FMT_COMPILE(R"({{"ph":"C","name":"{}","pid":{},"ts":{},"args":{{"{}":{}}}}})"), title,
          process_of(core), thousandths(clock_.ticks(at)), unit, value);
  }

  /// Both ends are rounded to the viewers' nanoseconds, so that neighbours cannot overlap there.
  void slice(int process, size_t thread, std::string_view category, std::string_view title,
             Span span, size_t owner, std::string_view further) {
    const int64_t begin = clock_.ticks(span.begin);
    event(FMT_COMPILE(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},)"
                      R"("args":{{"begin":{},"cycles":{},"operator":{},{}}}}})"),
          category, title, process, thread, thousandths(begin),
          thousandths(clock_.ticks(span.end) - begin), span.begin.count,
          (span.end - span.begin).count, owner, further);
  }

  void on_unfinished(UnitId unit, Cycles at, int64_t change) override {
    levels_.step(queue_level(unit), at, change);
  }

  void on_slice(const DynamicInstruction& inst, const Slice& part) override {
    const std::string_view title = part.stall ? units().name_of(*part.stall) : mnemonic_of(inst);
    std::string further =
        fmt::format(FMT_COMPILE(R"("number":{},"word":{})"), inst.number, inst.word);
    if (!part.stall && part.unit != Unit::sequencer) {
      spans_[inst.owner].end = std::max(spans_[inst.owner].end, part.end);
      further += describe_work(inst, part);
    }
    slice(process_of(part.core), thread_of(part.unit), part.stall ? "stall" : "busy", title,
          {part.begin, part.end}, inst.owner, further);
  }

  /// Also counts it towards the unit's rate.
  std::string describe_work(const DynamicInstruction& inst, const Slice& part) {
    const int64_t work = inst.role == UnitRole::compute ? inst.cost.macs : inst.traffic;
    // An Ethos-U's stretch moves bytes from its start, even while an earlier one is on the other
    // port.
    const Cycles begin = inst.operation != nullptr ? inst.start : part.begin;
    levels_.raise(rate_level(part.unit_id()), begin, part.end,
                  work * kThousand / std::max<int64_t>((part.end - begin).count, 1));
    const auto [text, is_new] = texts_.try_emplace(listing_key(inst));
    if (is_new) text->second = listed_text(program_, inst.word, inst.operation);
    return fmt::format(FMT_COMPILE(R"(,"start":{},"{}":{},"instruction":"{}")"), inst.start.count,
                       work_of(inst.role), work, text->second);
  }

  /// Each end of an arrow belongs to the slice that its time lies in.
  void on_link(const Slice& from, const Slice& to) override {
    const auto end_at = [&](char phase, const Slice& part, int64_t ticks) {
      event(FMT_COMPILE(R"({{"ph":"{}","cat":"order","name":"signal","id":{},"bp":"e",)"
                        R"("pid":{},"tid":{},"ts":{}}})"),
            phase, links_, process_of(part.core), thread_of(part.unit), thousandths(ticks));
    };
    ++links_;
    end_at('s', from, std::max(clock_.ticks(from.begin), clock_.ticks(from.end) - 1));
    end_at('f', to, clock_.ticks(to.begin));
  }

  void write_level(Cycles at, size_t level, int64_t value) {
    const UnitInfo& row = units()[static_cast<Unit>(level % kMaxUnits)];
    // A viewer joins the counters of one name.
    const bool is_queue = level % kLevelsOfCore < kMaxUnits;
    const size_t core = level / kLevelsOfCore;
    const std::string title = fmt::format("{}, {}", row.name, is_queue ? "queue" : "rate");
    if (is_queue) return counter(core, title, "instructions", at, std::to_string(value));
    counter(core, title, fmt::format("{} a cycle", work_of(row.role)), at, thousandths(value));
  }

  void write_occupancy(size_t core) {
    for (const auto& [from, bytes] : occupancy_[core].finish()) {
      for (size_t kind = 0; kind < bytes.size(); ++kind) {
        counter(core, fmt::format("scratchpad, {}", Occupancy::kKindNames.at(kind)), "bytes", from,
                std::to_string(bytes.at(kind)));
      }
    }
  }

  /// Operators overlap without nesting, so each takes the first track that is free.
  void write_operators() {
    std::multimap<Cycles, size_t> in_order;
    for (size_t i = 0; i < spans_.size(); ++i) {
      if (spans_[i].begin < spans_[i].end) in_order.emplace(spans_[i].begin, i);
    }
    std::vector<Cycles> taken_until;
    for (const auto& [begin, index] : in_order) {
      const size_t track =
          std::ranges::find_if(taken_until, [at = begin](Cycles end) { return end <= at; }) -
          taken_until.begin();
      if (track == taken_until.size()) {
        taken_until.emplace_back();
        name("thread", kOperatorsProcess, kFirstOperatorThread + track, "operators");
      }
      taken_until[track] = spans_[index].end;
      const auto& [title, op] = program_.operators[index];
      slice(kOperatorsProcess, kFirstOperatorThread + track, "operator", json_escaped(title),
            spans_[index], index, fmt::format(R"("op":"{}")", json_escaped(op)));
    }
  }

  const Program& program_;
  TraceClock clock_;
  TextSink sink_;
  std::string pending_ = std::string(1 << 16, ' ');
  size_t used_ = 0;
  std::string_view separator_ = "\n";
  std::vector<Span> spans_;
  std::unordered_map<int64_t, std::string> texts_;
  int64_t links_ = 0;
  Levels levels_{program_.cores * kLevelsOfCore, std::bind_front(&ChromeTrace::write_level, this)};
  std::vector<Occupancy> occupancy_;  // by core
};

}  // namespace

std::unique_ptr<Inspector> chrome_trace(const Program& program, const Settings& machine,
                                        TextSink sink) {
  return std::make_unique<ChromeTrace>(program, machine, std::move(sink));
}

}  // namespace tilesim
