#pragma once

// A sweep whose rows Python hands out. Each worker makes a study of its own from the same plan.

#include <tuple>

#include "sim/explore/sweep/journal.h"
#include "sim/frontends/python/arguments.h"

namespace tilesim::python {

struct Study {
  Sweep sweep;
  std::optional<Journal> journal;
};

/// A row's index, and whether to compute its values.
using Task = std::pair<size_t, bool>;

/// Each target is its name in the rows, its file and its base machine.
std::unique_ptr<Study> make_study(std::vector<std::tuple<std::string, File, Machine>> targets,
                                  const std::vector<std::string>& axes, const Inputs& inputs,
                                  const std::optional<Bytes>& labels, const Compiling& compiling,
                                  const std::optional<std::string>& max_cycles,
                                  std::optional<bool> sanitize, const std::optional<File>& against);

/// What a worker needs of a target, since it can read none of our files: all settings of the base
/// machine; for a fixed program, that program; and for anything else, the paths of its other files.
std::tuple<std::vector<std::string>, std::optional<Bytes>, std::vector<Bytes>> needs(
    const Study& study, size_t target);

std::vector<Task> round(const Study& study, size_t number);
std::vector<std::string> evaluate(Study& study, const std::vector<Task>& tasks);
void accept(Study& study, Task task, const std::string& line);

/// Takes the rows that a CSV has, and adds further ones to it until `close`.
void resume(Study& study, const std::string& path);

/// The CSV, the summary and the page. A CSV that was resumed from is put in order.
std::tuple<Bytes, Bytes, Bytes> finish(const Study& study, const Heading& heading,
                                       const std::optional<std::string>& csv_path);

std::vector<std::string> whole_metrics();

}  // namespace tilesim::python
