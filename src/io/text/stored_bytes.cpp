#include "io/text/stored_bytes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace fanin::io::text {
namespace {

detail::File open_stream(const InputFile& input) {
  if (input.path == "-") return {dup(STDIN_FILENO), display_name(input)};
  // Opening a pipe would wait for its writer, deaf to a failure on another rank.
  return {input.path, O_RDONLY | O_NONBLOCK, display_name(input)};
}

}  // namespace

StoredBytes::StoredBytes(const InputFile& input, Heartbeat heartbeat)
    : heartbeat_(std::move(heartbeat)), name_(display_name(input)) {
  if (input.stream) {
    stream_ = open_stream(input);
  } else {
    file_ = InputReader::open(input, heartbeat_);
  }
}

std::size_t StoredBytes::read(char* into, std::size_t size) {
  // Nobody knows where the reading will stop. The longer it has gone on, the longer it is likely to.
  constexpr std::uint64_t growth = 8;
  if (file_) file_->announce(position_ + growth * (position_ - run_start_));
  const std::size_t count = file_ ? file_->read_at(position_, into, size) : read_stream(into, size);
  position_ += count;
  return count;
}

std::size_t StoredBytes::read_stream(char* into, std::size_t size) {
  constexpr int heartbeat_ms = 50;
  std::size_t count = 0;
  while (count < size && !stream_ended_) {
    pollfd source{.fd = stream_->descriptor(), .events = POLLIN};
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
