#pragma once

#include <functional>

#include "models/interfaces/events.h"

namespace tilesim {

/// Takes text as it is made, so that none of it has to be kept.
using TextSink = std::function<void(std::string_view)>;

/// A listener to one run, which also sees external memory on either side of it.
class Inspector : public Listener {
 public:
  virtual void before_run(ByteView /*memory*/) {}
  /// Also after a fault.
  virtual void after_run(ByteView /*memory*/) {}
};

}  // namespace tilesim
