#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace fanin::detail {

/// Thrown on a healthy rank when another has failed. It is no `std::exception`, so that users' handlers
/// let it pass.
struct Interrupted {};

/// A rank's point-to-point traffic: data messages of under 2 GiB, and the notice that a rank has failed.
/// Messages are counted, so that those left over after a failure can be cleared away.
///
/// A notice goes to the ranks at distances 1, 2, 4, ..., which pass it on. So each rank sends and gets
/// O(log P) of them, however many ranks fail.
class Mailbox {
 public:
  static constexpr int vote_tag = 32000;

  explicit Mailbox(MPI_Comm comm);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  void send(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner);
  /// Returns the message's size. Throws `Interrupted` on a notice, as `finish_sends` does.
  std::size_t receive(int from, int tag, std::span<char> into);
  void finish_sends(std::size_t pending);

  /// Waits for a request, and passes a notice on meanwhile. Returns false if one has come.
  bool wait_unless_notified(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);
  void raise_notice();
  void look_for_notice();
  bool notified() const { return notified_; }

  /// Discards the messages that nobody will receive any more, and forgets the notice. Collective.
  void reset();

 private:
  static constexpr int notice_tag = 32001;

  struct Outgoing {
    MPI_Request request;
    std::shared_ptr<const void> owner;
  };

  void listen();
  void take_notice();
  /// Returns whether the message came after all.
  static bool cancel(MPI_Request& request);

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
  MPI_Request notice_ = MPI_REQUEST_NULL;
  bool notified_ = false;
  std::deque<Outgoing> outgoing_;
  std::map<int, std::uint64_t> sent_;
  std::uint64_t received_ = 0;
};

}  // namespace fanin::detail
