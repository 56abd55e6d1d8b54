#pragma once

#include <utility>

#include "fanin/arrow.h"

namespace fanin {

/// Owns a stream of Arrow's C interface, which Arrow's own libraries, Polars and DuckDB give and take.
class ArrowStream {
 public:
  ArrowStream() = default;
  /// Takes the stream over, and marks `*source` as released.
  explicit ArrowStream(ArrowArrayStream* source) : stream_(std::exchange(*source, {})) {}
  ArrowStream(ArrowStream&& other) noexcept : ArrowStream(other.get()) {}
  ArrowStream& operator=(ArrowStream&& other) noexcept {
    std::swap(stream_, other.stream_);
    return *this;
  }
  ~ArrowStream() {
    if (stream_.release != nullptr) stream_.release(&stream_);
  }

  /// For a consumer, which may take the stream over.
  ArrowArrayStream* get() { return &stream_; }

 private:
  ArrowArrayStream stream_{};
};

}  // namespace fanin
