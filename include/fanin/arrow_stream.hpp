#pragma once

#include <utility>

#include "fanin/arrow.h"

namespace fanin {

/// Owns an `ArrowArrayStream` of the Arrow C stream interface, as used by Arrow, Polars and DuckDB.
class ArrowStream {
 public:
  ArrowStream() = default;
  /// Takes ownership of the stream, and marks `*source` as released.
  explicit ArrowStream(ArrowArrayStream* source) : stream_(std::exchange(*source, {})) {}
  ArrowStream(ArrowStream&& other) noexcept : ArrowStream(other.get()) {}
  ArrowStream& operator=(ArrowStream&& other) noexcept {
    std::swap(stream_, other.stream_);
    return *this;
  }
  ~ArrowStream() {
    if (stream_.release != nullptr) stream_.release(&stream_);
  }

  /// The raw stream. A consumer may move it out.
  ArrowArrayStream* get() { return &stream_; }

 private:
  ArrowArrayStream stream_{};
};

}  // namespace fanin
