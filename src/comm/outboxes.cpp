#include "comm/outboxes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t outbox_bytes = 2 * Outboxes::half_bytes;

/// Where other processes find a rank's outbox, and how they recognise it.
struct OutboxAddress {
  std::int64_t process = 0;
  std::int64_t descriptor = -1;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  /// In another PID namespace, the same path may lead to some other file.
  bool is(const struct stat& file) const {
    return descriptor >= 0 && file.st_dev == device && file.st_ino == inode &&
           file.st_size == static_cast<off_t>(outbox_bytes);
  }
};

/// A file in memory that has no name, so that nothing is left of it however the job ends.
class OutboxFile {
 public:
  OutboxFile() : descriptor_(memfd_create("fanin-outbox", MFD_CLOEXEC)) {
    rlimit largest{};  // Passing `ulimit -f` would raise a signal.
    struct stat file {};
    if (getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur >= outbox_bytes &&
        ftruncate(descriptor_, outbox_bytes) == 0 && fstat(descriptor_, &file) == 0)
      address = {getpid(), descriptor_, file.st_dev, file.st_ino};
  }
  OutboxFile(const OutboxFile&) = delete;
  OutboxFile& operator=(const OutboxFile&) = delete;
  ~OutboxFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  OutboxAddress address;

 private:
  int descriptor_;
};

/// Null if that is not possible.
char* map_outbox(const OutboxAddress& address) {
  const std::string path = fmt::format("/proc/{}/fd/{}", address.process, address.descriptor);
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !address.is(file)) return nullptr;
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  void* memory = mmap(nullptr, outbox_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  return memory == MAP_FAILED ? nullptr : static_cast<char*>(memory);
}

}  // namespace

void Outboxes::Unmap::operator()(char* memory) const { munmap(memory, outbox_bytes); }

Outboxes::Outboxes(Communicator& comm, const Hosts& hosts) {
  const OutboxFile file;
  const auto addresses = comm.all_gather({reinterpret_cast<const char*>(&file.address), sizeof file.address});
  bool refused = false;
  for (const int rank : hosts.ranks_on(hosts.host_of_rank[comm.rank()])) {
    auto& box = boxes_[rank];
    box.reset(map_outbox(load<OutboxAddress>(addresses[rank].data())));
    refused |= box == nullptr;
  }
  own_ = boxes_[comm.rank()].get();
  if (comm.any(refused)) boxes_.clear();
}

// For longer runs, glibc uses `rep movsb`. AMD's Zen 3 runs that several times slower if the target lies a
// few bytes further into its page than the source, as a large vector does against an outbox.
void Outboxes::copy(std::string_view bytes, char* into) {
  constexpr std::size_t piece = 2048;
  for (std::size_t done = 0; done < bytes.size(); done += piece)
    std::memmove(into + done, bytes.data() + done, std::min(piece, bytes.size() - done));
  std::atomic_thread_fence(std::memory_order_release);
}

void Outboxes::switch_halves() {
  half_ ^= 1;
  used_ = 0;
}

std::optional<std::uint64_t> Outboxes::leave(std::string_view bytes) {
  constexpr std::size_t alignment = 4096;  // For any type of element.
  if (used_ + bytes.size() > half_bytes) return std::nullopt;
  const std::size_t offset = half_ * half_bytes + used_;
  copy(bytes, own_ + offset);
  used_ += (bytes.size() + alignment - 1) / alignment * alignment;
  return offset;
}

char* Outboxes::find(int rank, std::uint64_t offset) const {
  std::atomic_thread_fence(std::memory_order_acquire);
  return boxes_.at(rank).get() + offset;
}

}  // namespace fanin::detail
