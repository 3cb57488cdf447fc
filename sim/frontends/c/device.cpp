#include "sim/frontends/c/device.h"

#include "isa/base/text.h"
#include "isa/config/setting_table.h"
#include "isa/config/settings_file.h"
#include "sim/frontends/c/handles.h"

namespace tilesim::c_api {
namespace {

std::mutex machine_mutex;
std::optional<Settings> machine;

// Work is done by the time that it has been launched, so a stream holds only its last cycles.
Handles<void, tilesimCycles> streams("null, or a stream that has not been destroyed");
thread_local tilesimCycles own_stream;

void check_device(int32_t id) {
  if (id != 0) throw InputError("deviceId is {}; accepted: 0", id);
}

void change(Settings& settings, std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw InputError("it is '{}'; accepted: KEY=VALUE", printable(text));
  }
  set_setting(settings, text.substr(0, equals), text.substr(equals + 1));
}

}  // namespace

Settings chosen_machine() {
  const std::scoped_lock lock(machine_mutex);
  return machine.value_or(default_settings());
}

void check_stream(tilesimStream stream) {
  if (stream != nullptr) streams.copy("stream", stream);
}

void record_cycles(tilesimStream stream, const tilesimCycles& cycles) {
  const auto record = [&](tilesimCycles& last) { last = cycles; };
  stream == nullptr ? record(own_stream) : streams.use("stream", stream, record);
}

extern "C" {

tilesimError tilesimInit(const char* configPath) {
  return guarded(__func__, [&] {
    if (configPath == nullptr || *configPath == '\0') return;
    throw InputError("configPath is '{}'; accepted: null (tilesimSetMachine takes a file)",
                     printable(configPath));
  });
}

tilesimError tilesimFinalize() { return TILESIM_SUCCESS; }

tilesimError tilesimSetDevice(int32_t deviceId) {
  return guarded(__func__, [&] { check_device(deviceId); });
}

tilesimError tilesimResetDevice(int32_t deviceId) {
  return guarded(__func__, [&] { check_device(deviceId); });
}

tilesimError tilesimSetMachine(const char* config, const char* const* settings, uint64_t count) {
  return guarded(__func__, [&] {
    if (count > 0) require_given({{"settings", static_cast<const void*>(settings)}});
    Settings chosen = default_settings();
    if (config != nullptr) with_context("config", [&] { apply_config(chosen, config); });
    for (uint64_t i = 0; i < count; ++i) {
      const std::string name = fmt::format("settings[{}]", i);
      require_given({{name, settings[i]}});
      with_context(name, [&] { change(chosen, settings[i]); });
    }
    const std::scoped_lock lock(machine_mutex);
    machine = chosen;
  });
}

tilesimError tilesimCreateStream(tilesimStream* stream) {
  return guarded(__func__, [&] {
    require_given({{"stream", static_cast<const void*>(stream)}});
    *stream = streams.add({});
  });
}

tilesimError tilesimSynchronizeStream(tilesimStream stream) {
  return guarded(__func__, [&] { check_stream(stream); });
}

tilesimError tilesimDestroyStream(tilesimStream stream) {
  return guarded(__func__, [&] { streams.remove("stream", stream); });
}

tilesimError tilesimGetCycles(tilesimStream stream, tilesimCycles* cycles) {
  return guarded(__func__, [&] {
    require_given({{"cycles", cycles}});
    *cycles = stream == nullptr ? own_stream : streams.copy("stream", stream);
  });
}

}  // extern "C"
}  // namespace tilesim::c_api
