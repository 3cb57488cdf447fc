#include "sim/frontends/c/status.h"

#include <array>
#include <cstdio>

namespace tilesim::c_api {
namespace {

class NullArgument : public InputError {
 public:
  explicit NullArgument(std::string_view name) : InputError("{} is null", name) {}
};

// Of a fixed size, so that it can also say that memory has run out.
thread_local std::array<char, 4096> last_message{};

}  // namespace

void require_given(std::initializer_list<Argument> arguments) {
  for (const auto& [name, pointer] : arguments) {
    if (pointer == nullptr) throw NullArgument(name);
  }
}

tilesimStatus record_failure(const char* function) noexcept {
  const auto record = [&](tilesimStatus status, const char* message) {
    std::snprintf(last_message.data(), last_message.size(), "%s: %s", function, message);
    return status;
  };
  try {
    throw;
  } catch (const NullArgument& error) {
    return record(TILESIM_ERR_PARAM_NULLPTR, error.what());
  } catch (const InputError& error) {
    return record(TILESIM_ERR_PARAM_INVALID, error.what());
  } catch (const Fault& fault) {
    return record(TILESIM_ERR_RUNTIME_ERROR, fault.what());
  } catch (const std::bad_alloc&) {
    return record(TILESIM_ERR_RUNTIME_ERROR, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(TILESIM_ERR_INNER, error.what());
  } catch (...) {
    return record(TILESIM_ERR_INNER, "an unknown exception was thrown");
  }
}

}  // namespace tilesim::c_api

const char* tilesimGetRecentErrMsg() { return tilesim::c_api::last_message.data(); }
