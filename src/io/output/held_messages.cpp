#include "io/output/held_messages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace fanin::io::output {
namespace {

/// Less than this reaches the launcher in one piece.
constexpr std::size_t launcher_piece_bytes = 2048;
/// Standard output is a pseudo-terminal there, which cannot be asked whether it has been read.
constexpr std::chrono::milliseconds launcher_reading_time{200};

detail::File opened_for_messages(int descriptor) {
  if (descriptor < 0) throw detail::system_error("cannot hold back standard error");
  return {descriptor, "standard error"};
}

}  // namespace

void HeldMessages::before_printing(std::size_t bytes) {
  printed_bytes_ += bytes;
  if (standard_error_ || std::getenv("PRTE_LAUNCHED") == nullptr || fcntl(STDERR_FILENO, F_GETFD) < 0) return;
  held_ = opened_for_messages(memfd_create("fanin-messages", MFD_CLOEXEC));
  standard_error_ = opened_for_messages(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(held_->descriptor(), STDERR_FILENO);
}

HeldMessages::~HeldMessages() {
  if (!standard_error_) return;
  if (printed_bytes_ >= launcher_piece_bytes) std::this_thread::sleep_for(launcher_reading_time);
  dup2(standard_error_->descriptor(), STDERR_FILENO);
  try {
    std::array<char, 4096> text{};
    std::uint64_t offset = 0;
    while (const std::size_t size = held_->read_at(offset, text.data(), text.size())) {
      standard_error_->write({text.data(), size});
      offset += size;
    }
  } catch (const Error&) {  // Standard error is broken, so there is nowhere to report it.
  }
}

}  // namespace fanin::io::output
