#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace fanin::detail {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// Data flows in batches of at most this many records, which stay in cache between operators.
inline constexpr std::size_t batch_rows = 1024;

/// Buffers have this many spare bytes after their end, so that short runs of bytes can be loaded and
/// stored as whole words, without a branch on their length.
inline constexpr std::size_t padding_bytes = 32;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

/// Software prefetch for a stream of records. The hardware prefetcher falls behind while the CPU works on a
/// batch. The address need not be valid.
[[gnu::always_inline]] inline void prefetch_ahead(const void* record) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(record) + 2048;
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

/// `memcpy` between padded buffers. It may overwrite the padding, or whatever else follows the copy.
inline void copy_padded(char* to, const char* from, std::size_t size) {
  if (size <= padding_bytes) {
    std::memcpy(to, from, padding_bytes);
  } else {
    std::memcpy(to, from, size);
  }
}

/// A growable, padded byte buffer. New bytes are not zeroed.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  explicit ByteBuffer(std::string_view bytes) { append(bytes); }
  ByteBuffer(ByteBuffer&& other) noexcept { swap(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~ByteBuffer() { std::free(data_); }

  char* data() { return data_; }
  const char* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_, size_}; }

  /// Reserves `bytes` more, and returns the current end. Call `resize` afterwards with the new size.
  char* room(std::size_t bytes) {
    if (bytes >= capacity_ - size_) grow(size_ + bytes);
    return data_ + size_;
  }
  /// Adds `bytes` bytes and returns the first.
  char* extend(std::size_t bytes) {
    char* start = room(bytes);
    size_ += bytes;
    return start;
  }
  void append(std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }
  void resize(std::size_t size) {
    if (size >= capacity_) grow(size);
    size_ = size;
  }
  void clear() { size_ = 0; }

 private:
  void grow(std::size_t needed);
  void swap(ByteBuffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace fanin::detail
