#pragma once

// Many checks, each in a process of its own.

#include <functional>
#include <span>

#include "sim/verify/check/checks.h"

namespace tilesim {

struct CheckResult {
  std::string path;
  Outcome outcome;
  double seconds = 0;
};

/// What to check: each file, and the cases in each folder, in order of their paths. With
/// `whole_folders` a folder is one thing. Throws an InputError for a path that has nothing.
std::vector<std::string> find_checks(std::span<const std::string> paths, bool whole_folders);

struct Suite {
  std::vector<std::string> paths;
  std::function<Outcome(const std::string& path, const std::string& save_to)> check;
  /// Each check may save a case in a folder of its own under this one.
  std::string save_under;
  size_t processes = 1;
  /// Called in the order of `paths`.
  std::function<void(CheckResult&)> on_result = [](CheckResult& /*result*/) {};
  /// Called with the number of checks that have ended, whenever that grows.
  std::function<void(size_t)> on_progress = [](size_t /*ended*/) {};

  /// What a check throws, and its crash, are its own outcome.
  [[nodiscard]] std::vector<CheckResult> run() const;
};

/// The first that any result has of: a bug, a mismatch, a fault, bad input, a regression.
Status gravest(std::span<const CheckResult> results);

/// "ok", or what is wrong: "values", "cycles", "input", "fault" or "bug".
std::string_view kind_of(Status status);

std::string to_json(std::span<const CheckResult> results);

/// A mismatch or a regression is a `failure`, and whatever else did not pass an `error`.
std::string to_junit(std::span<const CheckResult> results);

}  // namespace tilesim
