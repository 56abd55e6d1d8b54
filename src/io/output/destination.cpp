#include "io/output/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/paths.hpp"

namespace fanin::io::output {
namespace {

bool is_standard_output(const std::string& path) {
  return path.empty() || path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

std::optional<detail::File> open_stream(const std::string& path) {
  if (is_standard_output(path)) {
    const int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) throw detail::system_error("cannot write standard output");
    return detail::File(descriptor, "standard output");
  }
  // A descriptor's name may lead to a regular file, which the shell has opened for us.
  const bool descriptor =
      path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  struct stat status {};
  const bool special =
      stat(path.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
  if (!descriptor && !special) return std::nullopt;
  return detail::File(path, O_WRONLY | O_APPEND);
}

/// While it lives, writing to a closed pipe fails with EPIPE. The program's own handler is left alone.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  PipeSignalGuard(const PipeSignalGuard&) = delete;
  PipeSignalGuard& operator=(const PipeSignalGuard&) = delete;
  ~PipeSignalGuard() {
    const timespec at_once{};
    sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace

Destination::Destination(detail::Runtime& runtime, const OutputSpec& spec, detail::FileRole role)
    : runtime_(&runtime), spec_(spec) {
  if (runtime.comm.rank() == 0) stream_ = open_stream(spec.path);
  if (!runtime.comm.any(stream_.has_value())) file_.emplace(runtime, spec.path, role, spec.overwrite);
  if (!stream_) return;
  const int descriptor = is_standard_output(spec.path) ? STDOUT_FILENO : stream_->descriptor();
  if (const auto redirected = detail::redirected_file(descriptor))
    stream_claim_ = runtime.file_uses->claim({.path = *redirected, .role = role, .appends = true});
}

void Destination::stream(std::string_view bytes) const {
  const PipeSignalGuard guard;
  std::fflush(stdout);  // What the program has printed comes first.
  stream_->write(bytes);
}

void Destination::release() {
  if (file_) file_->release();
  stream_claim_.reset();
}

}  // namespace fanin::io::output
