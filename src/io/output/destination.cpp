#include "io/output/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <random>

#include "io/output/whole_file.hpp"

namespace fanin::io::output {
namespace {

std::optional<detail::File> open_stream(const std::string& path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") {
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

std::string from_first_rank(detail::Communicator& comm, std::string_view text) {
  detail::ByteBuffer bytes(text);
  comm.broadcast(bytes, 0);
  return std::string(bytes.view());
}

}  // namespace

Destination::Destination(detail::Runtime& runtime, const OutputSpec& spec) : runtime_(&runtime), spec_(spec) {
  if (runtime.comm.rank() == 0) stream_ = open_stream(spec.path);
  if (!runtime.comm.any(static_cast<bool>(stream_))) reach_ = try_folder();
}

Destination::Reach Destination::try_folder() const {
  detail::Communicator& comm = runtime_->comm;
  std::optional<WholeFile> trial;
  if (comm.rank() == 0) trial.emplace(spec_.path, spec_.overwrite);
  if (comm.size() == 1) return Reach::first_rank;

  // A host's own disk may have a folder of the same name, and even an old partial file: so compare contents.
  std::string token;
  if (trial) {
    std::random_device random;
    token = std::to_string(std::uniform_int_distribution<std::uint64_t>()(random));
    trial->file().write(token);
    if (runtime_->hosts.names.size() > 1) trial->file().sync();
  }
  token = from_first_rank(comm, token);
  std::string seen;
  std::ifstream(from_first_rank(comm, trial ? trial->partial_path() : "")) >> seen;
  return comm.any(seen != token) ? Reach::first_rank : Reach::all_ranks;
}

void Destination::stream(std::string_view bytes) const {
  const PipeSignalGuard guard;
  std::fflush(stdout);  // What the program has printed comes first.
  stream_->write(bytes);
}

void Destination::write_file(std::uint64_t bytes,
                             detail::FunctionRef<void(const std::string&, const detail::File*)> write) const {
  detail::Communicator& comm = runtime_->comm;
  std::optional<WholeFile> whole;
  if (comm.rank() == 0) reserve_space(whole.emplace(spec_.path, spec_.overwrite).file(), bytes);
  const std::string partial = from_first_rank(comm, whole ? whole->partial_path() : "");

  if (whole) {
    write(partial, &whole->file());
  } else if (reach_ == Reach::all_ranks) {
    const detail::File file(partial, O_WRONLY, detail::printable(spec_.path));
    write(partial, &file);
    // Rank 0 syncs for its own host.
    if (runtime_->hosts.host_of_rank[comm.rank()] != 0) file.sync();
  } else {
    write(partial, nullptr);
  }
  comm.barrier();
  if (whole) whole->commit();
}

}  // namespace fanin::io::output
