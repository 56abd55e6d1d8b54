#include "fanin/detail/base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "fanin/detail/base/function_ref.hpp"

namespace fanin::detail {
namespace {

/// Calls `transfer(done)` until `size` bytes have moved or it moves none.
std::size_t repeat_transfer(std::size_t size, const char* verb, const std::string& name,
                            FunctionRef<ssize_t(std::size_t)> transfer) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t moved = transfer(done);
    if (moved == 0) break;
    if (moved > 0) done += moved;
    if (moved < 0 && errno != EINTR) throw system_error(verb + name);
  }
  return done;
}

void write_whole(std::size_t size, const std::string& name, FunctionRef<ssize_t(std::size_t)> transfer) {
  if (repeat_transfer(size, "cannot write ", name, transfer) < size) {
    throw Error("cannot write " + name + ": it takes no more bytes");
  }
}

}  // namespace

File::File(const std::string& path, int flags, std::string name)
    : descriptor_(-1), name_(name.empty() ? printable(path) : std::move(name)) {
  descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw system_error("cannot open " + name_,
                       (flags & O_ACCMODE) == O_RDONLY ? Error::Kind::input : Error::Kind::failed);
  }
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::size_t File::read_at(std::uint64_t offset, char* into, std::size_t size) const {
  return repeat_transfer(size, "cannot read ", name_, [&](std::size_t done) {
    return ::pread(descriptor_, into + done, size - done, static_cast<off_t>(offset + done));
  });
}

std::size_t File::read(char* into, std::size_t size) const {
  return repeat_transfer(size, "cannot read ", name_,
                         [&](std::size_t done) { return ::read(descriptor_, into + done, size - done); });
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  write_whole(bytes.size(), name_, [&](std::size_t done) {
    return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

void File::write(std::string_view bytes) const {
  write_whole(bytes.size(), name_, [&](std::size_t done) {
    return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw system_error("cannot write " + name_);
}

}  // namespace fanin::detail
