#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "comm/outboxes.hpp"
#include "fanin/detail/base/bytes.hpp"

namespace fanin::detail {

/// Thrown on a healthy rank when another has failed. It is no `std::exception`, so that users' handlers
/// let it pass.
struct Interrupted {};

/// A rank's point-to-point traffic: data messages of under 2 GiB, and two kinds of control message, which
/// every wait listens for. All are counted, so that those left over after a failure can be cleared away.
///
/// A *notice* says that the operation has failed. It goes to the ranks at distances 1, 2, 4, ..., which pass
/// it on, so each rank sends and gets O(log P) of them. It carries the number of steps that its first sender
/// had finished. A rank that is a step behind finishes that step first, so all agree on which steps
/// succeeded.
///
/// A *claim* tells the next rank in a ring the signature of a step whose route depends on that signature.
/// Ranks that have diverged might wait for each other for ever, but some two of them are neighbours.
class Mailbox {
 public:
  static constexpr int vote_tag = 32000;
  static constexpr int meeting_tag = 32002;

  /// A receive that is under way. It is cancelled if it is destroyed first.
  class Receive {
   public:
    Receive(Mailbox& mailbox, int from, int tag, std::span<char> into);
    Receive(const Receive&) = delete;
    Receive& operator=(const Receive&) = delete;
    ~Receive();

    /// Returns the message's size. Throws `Interrupted` on a notice, as all waits do.
    std::size_t wait();
    /// The sender, after `wait`.
    int source() const { return status_.MPI_SOURCE; }

   private:
    Mailbox& mailbox_;
    MPI_Request request_ = MPI_REQUEST_NULL;
    MPI_Status status_{};
  };

  /// Waits call `idle` again and again. It must not throw, but may use the mailbox.
  Mailbox(MPI_Comm comm, std::function<void()> idle);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  void send(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner);
  std::size_t receive(int from, int tag, std::span<char> into) {
    return Receive(*this, from, tag, into).wait();
  }
  void finish_sends(std::size_t pending);
  /// Waits for all of them whatever notices come. Their receivers must be certain to take them.
  void flush_sends();

  void begin_step(std::uint64_t signature) { signature_ = signature; }
  /// This rank's claim goes out with its first wait, behind more urgent messages. `end_step` waits for that
  /// of the previous rank.
  void exchange_claims() { owes_claim_ = needs_claim_ = true; }
  /// For messages that are received within the current step. Without an `owner`, `bytes` are copied.
  void send_in_step(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner = {});
  void finish_step_sends();
  void end_step();

  /// Waits for a request that the mailbox does not count, and passes notices on meanwhile.
  void wait_through_notices(MPI_Request& request);
  void raise_notice() { raise_notice(steps_); }
  void look_for_notice();
  bool notified() const { return notice_.has_value(); }

  /// Discards the messages that nobody will receive any more, and forgets the notice. Collective.
  void reset();

  /// Made when they are first needed.
  std::optional<Outboxes> outboxes;

 private:
  static constexpr int control_tag = 32001;

  struct Control {
    enum Kind : std::uint64_t { notice, claim } kind = notice;
    std::uint64_t steps = 0;
    std::uint64_t signature = 0;
  };

  struct Outgoing {
    MPI_Request request = MPI_REQUEST_NULL;
    std::shared_ptr<const void> owner;
    ByteBuffer copy;
  };

  void start(Outgoing& message, int to, int tag, std::string_view bytes);
  void listen();
  /// Waits until `request` is complete, which it returns, or a control message has been dealt with.
  bool wait_for_any(MPI_Request& request, MPI_Status* status);
  void wait(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);
  void take_control();
  void send_claim();
  void check_claim();
  void raise_notice(std::uint64_t steps);
  /// Returns whether the message came after all.
  static bool cancel(MPI_Request& request);

  MPI_Comm comm_;
  std::function<void()> idle_;
  int rank_ = 0;
  int size_ = 1;

  std::uint64_t steps_ = 0;                 ///< Finished since the last reset.
  std::optional<std::uint64_t> signature_;  ///< Of the step that this rank is in.
  MPI_Request listening_ = MPI_REQUEST_NULL;
  Control heard_;
  std::optional<std::uint64_t> notice_;  ///< The steps of the earliest notice that this rank has passed on.
  bool notice_waits_ = false;            ///< One has come for the next step.
  std::optional<Control> claim_;         ///< One that has come, and is not yet checked.
  bool owes_claim_ = false;
  bool needs_claim_ = false;

  std::deque<Outgoing> outgoing_;
  std::vector<Outgoing> step_outgoing_;
  std::map<int, std::uint64_t> sent_;
  std::uint64_t received_ = 0;
};

template <class T>
std::span<char> bytes_of_object(T& object) {
  return {reinterpret_cast<char*>(&object), sizeof object};
}

}  // namespace fanin::detail
