#include "io/text/stored_bytes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace fanin::io::text {
namespace {

detail::File open_input(const InputFile& input) {
  if (input.path == "-") return {dup(STDIN_FILENO), display_name(input)};
  // Opening a pipe would wait for its writer, deaf to a failure on another rank.
  return {input.path, input.stream ? O_RDONLY | O_NONBLOCK : O_RDONLY, display_name(input)};
}

}  // namespace

std::string display_name(const InputFile& input) {
  return input.path == "-" ? "standard input" : detail::printable(input.path);
}

StoredBytes::StoredBytes(const InputFile& input, Heartbeat heartbeat)
    : input_(input), heartbeat_(std::move(heartbeat)), file_(open_input(input)) {}

std::size_t StoredBytes::read(char* into, std::size_t size) {
  heartbeat_();
  const std::size_t count = input_.stream ? read_stream(into, size) : read_file(into, size);
  position_ += count;
  return count;
}

std::size_t StoredBytes::read_file(char* into, std::size_t size) {
  const std::size_t expected = std::min<std::uint64_t>(size, input_.size - position_);
  const std::size_t count = file_.read_at(position_, into, expected);
  require_unchanged(input_);
  if (count != expected) throw detail::input_error(name() + " is shorter than its stated size");
  return expected;
}

std::size_t StoredBytes::read_stream(char* into, std::size_t size) {
  constexpr int heartbeat_ms = 50;
  std::size_t count = 0;
  while (count < size && !stream_ended_) {
    pollfd source{.fd = file_.descriptor(), .events = POLLIN};
    if (source.fd >= 0 && poll(&source, 1, heartbeat_ms) > 0) {
      const ssize_t got = ::read(source.fd, into + count, size - count);
      if (got < 0 && errno != EINTR && errno != EAGAIN) throw detail::system_error("cannot read " + name());
      stream_ended_ = got == 0;
      count += std::max<ssize_t>(got, 0);
    } else if (source.fd < 0) {
      throw detail::input_error(name() + " is closed");
    }
    heartbeat_();
  }
  return count;
}

}  // namespace fanin::io::text
