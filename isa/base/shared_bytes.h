#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "isa/base/bytes.h"

namespace tilesim {

/// Weights that a workload only describes have a size, and no bytes that could be read.
inline ByteView absent_bytes(int64_t size) {
  return {static_cast<const uint8_t*>(nullptr), static_cast<size_t>(size)};
}
inline bool is_absent(ByteView bytes) { return bytes.data() == nullptr && !bytes.empty(); }

/// Bytes that never change, and that copies share: those of a vector, or of a mapped file.
class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(Bytes bytes) : SharedBytes(std::make_shared<const Bytes>(std::move(bytes))) {}
  /// `owner` keeps the bytes alive.
  SharedBytes(std::shared_ptr<const void> owner, ByteView bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  [[nodiscard]] const uint8_t* data() const { return bytes_.data(); }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] auto begin() const { return bytes_.begin(); }
  [[nodiscard]] auto end() const { return bytes_.end(); }

  [[nodiscard]] bool holds(ByteView part) const {
    return !is_absent(bytes_) && !std::less()(part.data(), data()) &&
           !std::less()(data() + size(), part.data() + part.size());
  }
  /// Of a part that it holds.
  [[nodiscard]] SharedBytes sharing(ByteView part) const { return {owner_, part}; }

 private:
  explicit SharedBytes(const std::shared_ptr<const Bytes>& kept) : SharedBytes(kept, *kept) {}

  std::shared_ptr<const void> owner_;
  ByteView bytes_;
};

}  // namespace tilesim
