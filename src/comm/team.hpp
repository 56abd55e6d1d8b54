#pragma once

#include <vector>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// The items from `begin` up to `end`.
struct Share {
  std::size_t begin;
  std::size_t end;
};

/// Some of a job's ranks, which share out work and pass values along a binomial tree. So no member sends or
/// receives more than log2(size) messages. For use inside `collectively`.
class Team {
 public:
  static Team of_all(Communicator& comm);
  /// The ranks on this rank's host.
  static Team of_own_host(Runtime& runtime);
  /// The first rank of each host.
  static Team of_host_leaders(Runtime& runtime);

  bool is_member() const { return index_ < ranks_.size(); }
  bool is_first() const { return index_ == 0; }
  /// This member's block of `count` items. If there is only one item, the first member has it.
  Share share_of(std::size_t count) const;

  /// Leaves the first member with the merge of all members' values. `merge(earlier, later)` must be
  /// associative. Every rank of the job calls this, member or not.
  template <class T, class Merge>
  void merge(T& value, Merge merge) const {
    merge_bytes([&](std::string_view later) { merge(value, from_bytes<T>(later)); },
                [&] { return to_bytes(value); });
  }
  /// Gives the first member's bytes to the others. Every rank of the job calls this, member or not.
  void broadcast(ByteBuffer& bytes) const;

 private:
  Team(Communicator& comm, std::vector<int> ranks);
  void merge_bytes(FunctionRef<void(std::string_view)> add, FunctionRef<ByteBuffer()> encoded) const;
  /// The distance to this member's parent. Its children are at each smaller power of two.
  std::size_t reach() const;

  Communicator& comm_;
  std::vector<int> ranks_;
  std::size_t index_;  ///< This rank's place in `ranks_`, or the end.
};

}  // namespace fanin::detail
