#pragma once

// The flags of each command, and where in the `Arguments` their values go.

#include <boost/program_options.hpp>

#include "sim/frontends/cli/commands.h"

namespace tilesim::cli {

namespace po = boost::program_options;
using Options = po::options_description;

void machine_options(Options& options, Arguments& to);
void run_options(Options& options, Arguments& to);
void sweep_options(Options& options, Arguments& to);
void calibrate_options(Options& options, Arguments& to);
void traffic_options(Options& options, Arguments& to);
void assemble_options(Options& options, Arguments& to);
void compile_options(Options& options, Arguments& to);
void disassemble_options(Options& options, Arguments& to);
void op_options(Options& options, Arguments& to);
void check_options(Options& options, Arguments& to);
void record_options(Options& options, Arguments& to);
void isa_options(Options& options, Arguments& to);

}  // namespace tilesim::cli
