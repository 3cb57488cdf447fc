#pragma once

#include "sim/runtime/traffic.h"

namespace tilesim {

std::string traffic_json(const TrafficResult& result, const Settings& machine);
/// `streams` are as the user wrote them.
std::string traffic_table(const TrafficResult& result, std::span<const std::string> streams,
                          const Settings& machine);

}  // namespace tilesim
