// The device's memory is the host's. Blocks are remembered, so that a wrong release is refused.

#include <cstring>
#include <map>
#include <mutex>

#include "isa/base/bytes.h"
#include "sim/frontends/c/status.h"

namespace tilesim::c_api {
namespace {

std::mutex blocks_mutex;
std::map<const void*, Bytes> blocks;

void require_up_to(std::string_view name, int value, int last) {
  if (value < 0 || value > last) throw InputError("{} is {}; accepted: 0 to {}", name, value, last);
}

}  // namespace

extern "C" {

tilesimError tilesimMalloc(void** devPtr, size_t size, tilesimMemMallocPolicy policy) {
  return guarded(__func__, [&] {
    require_given({{"devPtr", static_cast<const void*>(devPtr)}});
    require_up_to("policy", policy, TILESIM_MEM_MALLOC_NORMAL_ONLY);
    if (size > Bytes().max_size()) throw std::bad_alloc();
    Bytes block(std::max<size_t>(size, 1));  // so that an empty one has an address of its own
    void* address = block.data();
    const std::scoped_lock lock(blocks_mutex);
    blocks.emplace(address, std::move(block));
    *devPtr = address;
  });
}

tilesimError tilesimFree(void* devPtr) {
  return guarded(__func__, [&] {
    require_given({{"devPtr", devPtr}});
    const std::scoped_lock lock(blocks_mutex);
    if (blocks.erase(devPtr) > 0) return;
    throw InputError("devPtr is not in use; accepted: a block from tilesimMalloc, once");
  });
}

tilesimError tilesimMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                           tilesimMemcpyKind kind) {
  return guarded(__func__, [&] {
    if (count > 0) require_given({{"dst", dst}, {"src", src}});
    require_up_to("kind", kind, TILESIM_MEMCPY_DEVICE_TO_DEVICE);
    if (count > destMax)
      throw InputError("count is {}; accepted: up to destMax, {}", count, destMax);
    if (count > 0) std::memmove(dst, src, count);
  });
}

}  // extern "C"
}  // namespace tilesim::c_api
