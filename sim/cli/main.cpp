#include <vector>

#include "isa/base/error.h"
#include "sim/cli/command_line.h"
#include "sim/cli/commands.h"
#include "sim/cli/log.h"
#include "sim/cli/systemc_setup.h"

namespace {

enum class Status : uint8_t { success = 0, mismatch = 1, bad_input = 2, fault = 3, own_bug = 70 };

Status fail(Status status, std::string_view message) {
  tilesim::cli::log(tilesim::cli::Level::error, message);
  return status;
}

Status run(const std::vector<std::string>& words) {
  try {
    tilesim::cli::log_systemc_reports();
    tilesim::cli::dispatch(words);
    return Status::success;
  } catch (const tilesim::cli::Mismatch& mismatch) {
    return fail(Status::mismatch, mismatch.what());
  } catch (const tilesim::InputError& error) {
    return fail(Status::bad_input, error.what());
  } catch (const tilesim::Fault& fault) {
    return fail(Status::fault, fault.what());
  } catch (const std::bad_alloc&) {
    return fail(Status::bad_input, "this input needs more memory than the host has");
  } catch (const std::exception& error) {
    return fail(Status::own_bug, fmt::format("this is a bug in tilesim: {}", error.what()));
  }
}

}  // namespace

int main(int argc, char** argv) { return static_cast<int>(run({argv + 1, argv + argc})); }
