#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "comm/outboxes.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {

/// A step whose messages carry data along a route of the caller's, and so need no vote before them.
///
/// The route must be a function of the operation's subject and the step's settings. No rank may reach
/// `finish` before it has heard, directly or not, from every other rank after the last thing there that can
/// fail.
///
/// A message is a *head*, which is short and is checked against the step's signature, and perhaps a *body*,
/// whose size the receiver knows.
class Pass {
 public:
  using Step = Communicator::Step;
  static constexpr int any_rank = -1;
  /// Open MPI sends this much within a host without waiting for the receiver.
  static constexpr std::size_t usual_head_bytes = 4000;

  struct Head {
    int from;
    ByteBuffer buffer;
    std::string_view bytes() const { return buffer.view().substr(sizeof(std::uint64_t)); }
  };

  /// `head_bytes` is the most that a head may have. Only ranks that have just agreed on it may change it.
  Pass(Communicator& comm, const Step& step, std::size_t head_bytes = usual_head_bytes);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass();

  /// A vote that finds the greatest of each of a few values.
  static void max(Communicator& comm, const Step& step, std::span<std::uint64_t> values) {
    comm.vote(step, Communicator::Tally::max, values);
  }

  /// Null if no ranks share a host, or messages are limited in size. Collective, and for use before a pass.
  static Outboxes* outboxes(Communicator& comm, const Hosts& hosts);

  /// Sends the two pieces as one head.
  void send_head(int to, int tag, std::string_view first, std::string_view second = {});
  /// Announces a head. Some dozens are received at the same time, so that their latencies overlap.
  void expect_head(int from, int tag);
  /// Waits for the next of those announced. It is valid until the next call, and may be moved from.
  Head& next_head();

  /// `owner` keeps `bytes` alive until they are sent. Without one, they are copied.
  void send_body(int to, int tag, std::string_view bytes, const std::shared_ptr<const void>& owner);
  /// Returns its size. One that needs no cutting may be shorter than `into`.
  std::size_t receive_body(int from, int tag, std::span<char> into);
  void finish_sends();
  void finish();

 private:
  struct Inbox;
  struct Sender {
    int rank;
    int tag;
  };

  void post_receives();

  Communicator& comm_;
  Mailbox& mailbox_;
  std::uint64_t signature_;
  std::size_t head_bytes_;
  ByteBuffer outgoing_;
  std::vector<Sender> expected_;
  std::size_t posted_ = 0;
  std::size_t taken_ = 0;
  std::size_t window_;
  std::vector<std::unique_ptr<Inbox>> inboxes_;  ///< Head i arrives in number i % `window_`.
};

}  // namespace fanin::detail
