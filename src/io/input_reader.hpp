#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "io/input_file.hpp"

namespace fanin::io {

/// Called between reads, and while a pipe or a server is silent. It throws to stop the reading.
using Heartbeat = std::function<void()>;

/// What messages call a file.
std::string display_name(const InputFile& input);

/// Reads byte ranges of a listed file, local or remote, but not of a stream. A remote read costs a round
/// trip, unless it continues the previous one within an announced range. So read large ranges, or use a
/// separate reader for each sequential scan.
class InputReader {
 public:
  /// `input` must outlive the reader.
  static std::unique_ptr<InputReader> open(const InputFile& input, Heartbeat heartbeat);
  InputReader() = default;
  InputReader(const InputReader&) = delete;
  InputReader& operator=(const InputReader&) = delete;
  virtual ~InputReader() = default;

  /// Returns fewer than `size` bytes only where the listed size ends. Throws if the file has changed.
  virtual std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) = 0;
  /// Declares that the next reads are sequential up to `end`, so that one request can serve them.
  virtual void announce(std::uint64_t /*end*/) {}
};

}  // namespace fanin::io
