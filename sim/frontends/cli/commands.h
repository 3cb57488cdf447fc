#pragma once

// What each command does, apart from how its arguments are spelt.

#include <map>

#include "sim/runtime/session.h"

namespace tilesim::cli {

struct InspectionArguments {
  std::optional<std::string> log;
  std::optional<std::string> profile;
  std::vector<std::string> peeks;
  std::optional<std::string> vectors;
  std::optional<std::string> trace;
};

struct StudyArguments {
  std::vector<std::string> axes;
  std::optional<std::string> labels;
  std::optional<std::string> csv;
  std::optional<std::string> shard;
  std::vector<std::string> limits;
  std::optional<std::string> minimize;
  std::optional<std::string> save_best;
  std::optional<std::string> folds;
  bool what_if = false;
};

struct Arguments {
  std::vector<std::string> operands;
  /// The first operand.
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> streams;
  std::optional<std::string> output;
  std::optional<std::string> json;
  std::optional<std::string> html;
  std::optional<std::string> dump;
  std::optional<std::string> max_cycles;
  std::optional<std::string> debug_db;
  InspectionArguments inspecting;
  StudyArguments studying;
  MachineChoice machine;
  std::optional<std::string> junit;
  std::optional<std::string> baseline;
  bool update = false;
  std::optional<std::string> against;
  std::optional<std::string> runs;
  std::optional<std::string> seed;
  std::optional<std::string> processes;
  CompileOptions compiling;
  std::optional<std::string> emit;
  std::vector<std::string> states;
  ImportOptions importing;
  /// Empty unless a flag says so.
  std::optional<bool> sanitize;
  std::map<std::string, std::string> op_flags;
  std::optional<std::string> parameter_distance;
  std::optional<std::string> kernel;
  bool instructions = false;
  bool accuracy = false;
  bool timing_only = false;
  bool stream = false;
  std::optional<std::string> generate;
  std::optional<std::string> group;
  bool as_json = false;
};

/// A command did all its work, and found values that are wrong.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Adds the files that the flags name to `paths`. No result may replace one of them.
std::vector<std::string> files_read(const Arguments& arguments,
                                    std::vector<std::string> paths = {});

SessionOptions session_options(const Arguments& arguments);
RunOptions run_options(const Arguments& arguments);
size_t processes_of(const Arguments& arguments);

void run(const Arguments& arguments);
void run_op(const Arguments& arguments);
void sweep(const Arguments& arguments);
void calibrate(const Arguments& arguments);
void traffic(const Arguments& arguments);
void check(const Arguments& arguments);
void record(const Arguments& arguments);
void diff(const Arguments& arguments);
void compile(const Arguments& arguments);
void emit(const Arguments& arguments);
void assemble(const Arguments& arguments);
void disassemble(const Arguments& arguments);
void show_config(const Arguments& arguments);
void show_isa(const Arguments& arguments);
void show_operators(const Arguments& arguments);

}  // namespace tilesim::cli
