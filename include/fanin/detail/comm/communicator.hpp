#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/base/recorder.hpp"
#include "fanin/detail/comm/rank_group.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {

class Mailbox;

/// The ranks of a job, and the protocol that keeps them from hanging.
///
/// Collective work runs inside `collectively`, as a series of steps. A step is a vote, which is a small
/// all-reduce, or a `Pass` of a tree. Its messages carry a signature of what the sender is doing, and no rank
/// finishes it before all have joined with the same signature. Blocking MPI calls come only after a vote.
///
/// A rank that fails, or sees a wrong signature, sends a notice. The others see it in `check` or in any wait.
/// All then meet, discard the messages under way, and throw the same error.
class Communicator {
 public:
  /// Duplicates `comm`. Collective. `check` and all waits call `poll` about 100 times a second. What it
  /// throws in a wait is held until the next `check`.
  Communicator(MPI_Comm comm, Recorder& recorder, std::function<void()> poll);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Runs `body` on every rank. If it throws anything on any rank, all throw the same `Error`, and the
  /// communicator stays usable. Ranks must pass the same `operation` and `subject`. Calls may nest.
  void collectively(std::string_view operation, FunctionRef<void()> body, std::uint64_t subject = 0);

  /// Promises that the operation does nothing more that can fail, unless it takes another step. That saves
  /// the vote at its end. All ranks must call it, right after the same step.
  void conclude() { concluded_ = true; }

  /// Throws if another rank has failed or the job is cancelled. Cheap: call it once per batch. What it
  /// throws must pass up to `collectively`.
  void check();
  /// Makes the current or the next operation fail. Safe in a signal handler or another thread.
  void cancel() noexcept { cancelled_ = true; }
  /// The same for every later operation too.
  void terminate(int signal) noexcept { signal_ = signal; }

  /// Tells the other ranks that this one is leaving because of `error`, and waits up to `seconds` for them.
  /// Returns the error that all agreed on, or nothing if they did not answer. No operation works afterwards.
  std::optional<Error> abandon(const Error& error, double seconds);
  bool abandoned() const { return abandoned_.has_value(); }

  // Collective steps, for use inside `collectively`. None is limited to 2 GiB unless it says so.

  /// Waits for all ranks, and throws on all if one has failed. So does every other step.
  void barrier();
  std::uint64_t max(std::uint64_t value);
  std::uint64_t min(std::uint64_t value);
  bool any(bool holds);
  std::uint64_t sum(std::uint64_t value);
  /// Sums each element over the ranks, in place.
  void sum(std::span<std::uint64_t> values);
  void broadcast(ByteBuffer& bytes, int root);
  /// Every rank's bytes, by rank: on all ranks, or on `root` alone.
  std::vector<ByteBuffer> all_gather(std::string_view bytes);
  std::vector<ByteBuffer> gather(std::string_view bytes, int root);
  /// Divides the ranks into groups. Each passes the members of its own group, in the same order as the other
  /// members do, or nothing if it joins none.
  RankGroup split(std::vector<int> members);
  /// Sends `values[r]` to rank r, and returns what each sent here. With `within`, r counts the members of
  /// this rank's group, and all groups exchange at once.
  std::vector<std::uint64_t> all_to_all(std::span<const std::uint64_t> values,
                                        const RankGroup* within = nullptr);
  /// One `MPI_Alltoallv` between packed buffers of under 2 GiB.
  void all_to_all(const char* send, std::span<const int> send_bytes, char* receive,
                  std::span<const int> receive_bytes, const RankGroup* within = nullptr);

  // Messages, for use inside `collectively` after a step. Those between two ranks with one tag (0 to
  // 30,000) arrive in order. Every message must be received before the operation ends.

  /// Returns at once. `owner` keeps `bytes` alive until they are sent, even if the operation fails.
  void send(int to, int tag, std::string_view bytes, const std::shared_ptr<const void>& owner);
  void send(int to, int tag, ByteBuffer bytes);
  /// Stands for any sender, if all messages with the tag have at most `short_message_bytes`.
  static constexpr int any_rank = MPI_ANY_SOURCE;
  static constexpr std::size_t short_message_bytes = 3900;
  /// Whether a message has come, so that `receive` would not wait for its sender.
  bool has_message(int from, int tag);
  ByteBuffer receive(int from, int tag);
  /// `make_room` gets the size, and returns where the bytes go.
  void receive(int from, int tag, FunctionRef<char*(std::size_t)> make_room);
  /// For a message whose size is known.
  void receive(int from, int tag, std::span<char> into);
  /// Waits until no more than `pending` messages are still on their way out.
  void finish_sends(std::size_t pending = 0);
  /// Lowers the size at which messages are cut into pieces, so that tests reach that code.
  void limit_message_bytes(std::size_t bytes);

 private:
  friend class Pass;
  struct Standing;

  /// What all ranks must agree on when they take a step.
  struct Step {
    const char* kind = "";
    std::uint64_t settings = 0;  ///< A hash of what the user must pass alike on every rank.
    const char* complaint = "";  ///< The error if only those differ.
  };
  enum class Tally { max, sum };
  static constexpr std::size_t most_vote_values = 8;

  /// Returns the step's signature.
  std::uint64_t begin_step(const Step& step);
  void end_step();
  /// For a rank that has got a message with another signature.
  [[noreturn]] void diverge();
  /// Combines each of `values` over the ranks, in place.
  void vote(const Step& step, Tally tally, std::span<std::uint64_t> values);
  /// A vote that returns the greatest `value`.
  std::uint64_t step(const char* kind, std::uint64_t value = 0);

  /// Waits for all ranks after a failure or a divergence. Gives up after `seconds`, if those are given.
  std::optional<Standing> meet(bool has_failed, std::optional<double> seconds = {});
  const Error& settle(const Standing& all, const std::optional<Error>& own_error);
  Error share_error(int origin, const std::optional<Error>& own_error);
  Error describe_divergence();
  void check_flags() const;
  void poll_if_due();

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  Recorder& recorder_;
  std::function<void()> poll_;
  std::unique_ptr<Mailbox> mailbox_;
  std::size_t message_bytes_ = std::size_t{1} << 30;
  std::string operation_;
  std::optional<Step> step_;  ///< The one that this rank is in.
  std::uint64_t signature_ = 0;
  std::uint64_t steps_ = 0;
  int depth_ = 0;
  bool concluded_ = false;
  bool polling_ = false;
  std::int64_t next_look_ms_ = 0;
  std::exception_ptr held_;         ///< What `poll` threw in a wait.
  std::optional<Error> settled_;    ///< The current operation's agreed failure.
  std::optional<Error> abandoned_;  ///< Why the job is over.
  std::atomic<bool> cancelled_ = false;
  std::atomic<int> signal_ = 0;
};

/// The exception that is being handled, as an `Error`.
Error current_error();

}  // namespace fanin::detail
