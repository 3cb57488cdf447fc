#include "sim/frontends/cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "isa/base/error.h"

namespace tilesim::cli {
namespace {

spdlog::level::level_enum convert(Level level) {
  using namespace spdlog::level;  // NOLINT(google-build-using-namespace)
  return std::array{debug, info, warn, err}.at(static_cast<size_t>(level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    const char* no_color = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): one thread
    const auto mode = no_color != nullptr && *no_color != 0 ? spdlog::color_mode::never
                                                            : spdlog::color_mode::automatic;
    spdlog::logger made("tilesim", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>(mode));
    made.set_pattern("%n: %^%l%$: %v");
    return made;
  }();
  return instance;
}

}  // namespace

void show_from(Level least) { logger().set_level(convert(least)); }

bool shows(Level level) { return logger().should_log(convert(level)); }

void log(Level level, std::string_view message) {
  logger().log(convert(level), spdlog::string_view_t(message.data(), message.size()));
}

void print(std::string_view result) {
  if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() ||
      std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

}  // namespace tilesim::cli
