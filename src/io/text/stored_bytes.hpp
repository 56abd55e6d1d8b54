#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "fanin/detail/base/file.hpp"
#include "io/input_reader.hpp"
#include "io/inputs.hpp"

namespace fanin::io::text {

/// A file's or a stream's bytes as they are stored. A file must stay as it was when it was listed.
class StoredBytes {
 public:
  StoredBytes(const InputFile& input, Heartbeat heartbeat);

  /// Returns fewer than `size` bytes only at the end.
  std::size_t read(char* into, std::size_t size);
  std::uint64_t position() const { return position_; }
  /// Not for streams.
  void seek(std::uint64_t position) { run_start_ = position_ = position; }
  const std::string& name() const { return name_; }

 private:
  std::size_t read_stream(char* into, std::size_t size);

  Heartbeat heartbeat_;
  std::string name_;
  std::unique_ptr<InputReader> file_;
  std::optional<detail::File> stream_;
  std::uint64_t position_ = 0;
  std::uint64_t run_start_ = 0;  ///< Since there, each read has followed the one before.
  bool stream_ended_ = false;
};

}  // namespace fanin::io::text
