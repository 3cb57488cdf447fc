#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "sim/frontends/c/status.h"

namespace tilesim::c_api {

inline std::atomic<uintptr_t> handles_made;

/// Owns the objects that C callers refer to. A handle looks like a pointer, but is a number that is
/// never given out twice, so a stale one is refused where an address might name a new object.
/// In each function, `name` is the argument that the handle came in.
template <class Handle, class Object>
class Handles {
 public:
  /// `accepted` describes a live handle, for messages.
  explicit Handles(std::string_view accepted) : accepted_(accepted) {}

  Handle* add(Object object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced
    auto* handle = reinterpret_cast<Handle*>(++handles_made);
    const std::scoped_lock lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  /// No other thread has the object while `action` does.
  template <class Action>
  auto use(std::string_view name, const Handle* handle, Action action) {
    const std::scoped_lock lock(mutex_);
    return action(find(name, handle)->second);
  }

  Object copy(std::string_view name, const Handle* handle) {
    return use(name, handle, [](const Object& object) { return object; });
  }

  Object remove(std::string_view name, const Handle* handle) {
    const std::scoped_lock lock(mutex_);
    return std::move(objects_.extract(find(name, handle)).mapped());
  }

 private:
  auto find(std::string_view name, const Handle* handle) {
    require_given({{name, handle}});
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found;
    throw InputError("{} is not a live handle; accepted: {}", name, accepted_);
  }

  std::string_view accepted_;
  std::mutex mutex_;
  std::map<const Handle*, Object> objects_;
};

}  // namespace tilesim::c_api
