#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "fanin/detail/base/file.hpp"
#include "io/inputs.hpp"

namespace fanin::io::text {

/// Called between reads, and while a pipe is silent. It throws to stop the reading.
using Heartbeat = std::function<void()>;

/// What messages call a file.
std::string display_name(const InputFile& input);

/// A file's or a stream's bytes as they are stored. A file must stay as it was when it was listed.
class StoredBytes {
 public:
  StoredBytes(const InputFile& input, Heartbeat heartbeat);

  /// Returns fewer than `size` bytes only at the end.
  std::size_t read(char* into, std::size_t size);
  std::uint64_t position() const { return position_; }
  /// Not for streams.
  void seek(std::uint64_t position) { position_ = position; }
  const std::string& name() const { return file_.name(); }

 private:
  std::size_t read_file(char* into, std::size_t size);
  std::size_t read_stream(char* into, std::size_t size);

  const InputFile& input_;
  Heartbeat heartbeat_;
  detail::File file_;
  std::uint64_t position_ = 0;
  bool stream_ended_ = false;
};

}  // namespace fanin::io::text
