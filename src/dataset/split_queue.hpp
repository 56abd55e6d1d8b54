#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "fanin/detail/dataset/node.hpp"

namespace fanin::detail {

/// Work stealing: the splits that one rank has yet to read, of which other ranks may take some.
///
/// There is no master. A rank's *neighbours* are the ranks at distances 1, 2, 4, ... on either side. When its
/// queue is empty it asks one of them for splits, again and again until that one refuses, and then the next.
/// It never asks again after a refusal. So a rank is finished once every neighbour has refused it and has
/// been refused by it, which takes O(log P) messages if nothing is stolen.
class SplitQueue {
 public:
  /// `own` are the partitions of `input` that this rank starts with. Collective if `steals` is set.
  SplitQueue(Node& input, std::span<const int> own, bool steals);
  SplitQueue(const SplitQueue&) = delete;
  SplitQueue& operator=(const SplitQueue&) = delete;
  ~SplitQueue();

  /// The next partition to compute, or nothing if no more can be had.
  std::optional<int> next();
  /// Drops what is still queued, and refuses the remaining thieves. Every rank must call it.
  void finish();

 private:
  struct Message;

  std::uint64_t weight(int split) const;
  void push(int split);
  /// The weight that this rank has got through, with a part of its current split.
  std::uint64_t progress() const;
  double speed() const;

  void steal();
  void answer_waiting_thieves();
  Message receive();
  void answer(const Message& request);
  std::vector<int> take_share_for(const Message& request);

  Runtime& runtime_;
  const io::Source* files_ = nullptr;  ///< Null if nothing can be stolen.
  std::deque<int> queue_;
  std::vector<int> victims_;  ///< The neighbours that have not yet refused this rank, the nearest last.
  int thieves_ = 0;           ///< How many neighbours may still ask.
  bool receiving_ = false;

  double start_seconds_ = 0;
  double next_look_seconds_ = 0;
  std::uint64_t queued_weight_ = 0;
  std::uint64_t finished_weight_ = 0;
  std::uint64_t current_weight_ = 0;
  std::uint64_t input_bytes_before_current_ = 0;
};

}  // namespace fanin::detail
