#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

namespace fanin::detail {

class Communicator;
struct Hosts;

/// Shared memory in which a rank leaves bytes for others on its host, which then use them where they lie.
/// That is about twice as fast as a message, for which the kernel must pin and copy pages.
///
/// It is not an MPI window, because freeing one waits for all ranks, and a context's destructor must not.
class Outboxes {
 public:
  /// An outbox has two halves, which its rank fills in turns.
  static constexpr std::size_t half_bytes = 1 << 20;

  /// Collective. It reaches no rank if any is not allowed to map its neighbours' memory, as in separate
  /// containers.
  Outboxes(Communicator& comm, const Hosts& hosts);

  bool reaches(int rank) const { return boxes_.contains(rank); }
  /// Starts to overwrite the other half. The caller must know that nobody still reads it.
  void switch_halves();
  /// Copies `bytes` into this rank's outbox. Returns their offset, or nothing if the half is full.
  std::optional<std::uint64_t> leave(std::string_view bytes);
  /// What `rank` has left, once its offset has come in a message. An answer may overwrite it.
  char* find(int rank, std::uint64_t offset) const;
  /// The fastest way to copy into an outbox, or out of one.
  static void copy(std::string_view bytes, char* into);

 private:
  struct Unmap {
    void operator()(char* memory) const;
  };

  std::map<int, std::unique_ptr<char, Unmap>> boxes_;  ///< By rank, with this one's.
  char* own_ = nullptr;
  std::size_t half_ = 0;
  std::size_t used_ = 0;
};

}  // namespace fanin::detail
