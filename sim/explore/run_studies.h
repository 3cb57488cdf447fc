#pragma once

#include "sim/explore/what_if.h"
#include "sim/runtime/processes.h"

namespace tilesim {

/// What is found out about a batch after it has run: its outputs' quality, and what would help.
/// The session must outlive it.
class RunStudies {
 public:
  struct Request {
    RunOptions running;
    bool what_if = false;
    /// For the batch under the default numerics, and for the machines of `what_if`.
    size_t batch_processes = 1;
    size_t what_if_processes = kNoProcesses;
    SweepListener listener;
  };

  explicit RunStudies(const Session& session) : session_(session) {}

  /// `file` has the contents of `path`. Call it before the run, so that bad ones are refused early.
  void read_labels(const std::string& path, ByteView file) {
    judge_.read_labels(session_, path, file);
  }
  /// Whether `follow` needs the outputs whole.
  [[nodiscard]] bool judges_outputs() const;
  void follow(const RunResult& result, const Request& request);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The JSON report, with the keys `quality` and `what_if` for those that have been found.
  [[nodiscard]] std::string json(const Report& report) const;

 private:
  const Session& session_;
  QualityJudge judge_;
  std::optional<Quality> quality_;
  std::vector<WhatIf> ranking_;
  std::string text_;
};

}  // namespace tilesim
