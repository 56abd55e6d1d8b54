#include "io/output/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/paths.hpp"
#include "base/urls.hpp"
#include "io/output/format.hpp"
#include "io/output/held_messages.hpp"

namespace fanin::io::output {
namespace {

bool is_standard_output(const std::string& path) {
  return path.empty() || path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

/// Such a name may lead to a regular file, which the shell has opened for us.
bool is_descriptor_name(const std::string& path) {
  return is_standard_output(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

bool is_device_or_pipe(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

detail::File open_stream(const std::string& path) {
  if (!is_standard_output(path)) return {path, O_WRONLY | O_APPEND};
  const int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) throw detail::system_error("cannot write standard output");
  return {descriptor, "standard output"};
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
  spec_.command = detail::without_credentials(spec.command);
  const bool is_first = runtime.comm.rank() == 0;
  if (role == detail::FileRole::result && names_folder(spec.path)) {
    folder_.emplace(runtime, spec.path, part_ending(spec), spec.overwrite);
  } else if (!runtime.comm.any(is_first && (is_descriptor_name(spec.path) || is_device_or_pipe(spec.path)))) {
    file_.emplace(runtime, spec.path, role, spec.overwrite);
  } else if (is_first && is_descriptor_name(spec.path)) {
    descriptor_ = open_stream(spec.path);
    const int number = is_standard_output(spec.path) ? STDOUT_FILENO : descriptor_->descriptor();
    if (const auto redirected = detail::redirected_file(number))
      stream_claim_ = runtime.file_uses->claim({.path = *redirected, .role = role, .appends = true});
  } else if (is_first && access(spec.path.c_str(), W_OK) != 0) {
    // To open a named pipe and close it again would end its reader.
    throw detail::system_error("cannot write " + detail::printable(spec.path));
  }
}

void Destination::stream(detail::FunctionRef<void(Put)> produce) const {
  std::optional<detail::File> opened;
  if (runtime_->comm.rank() == 0 && !descriptor_) opened = open_stream(spec_.path);
  HeldMessages messages;
  produce([&](std::string_view bytes) {
    const PipeSignalGuard guard;
    if (is_standard_output(spec_.path)) messages.before_printing(bytes.size());
    std::fflush(stdout);  // What the program has printed comes first.
    (opened ? *opened : *descriptor_).write(bytes);
  });
}

void Destination::release() {
  if (file_) file_->release();
  if (folder_) folder_->release();
  stream_claim_.reset();
}

}  // namespace fanin::io::output
