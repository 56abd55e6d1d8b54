#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "fanin/comm/runtime.hpp"

namespace fanin::detail {

/// A counter's state, without its type.
class CounterState {
 public:
  virtual ~CounterState() = default;
  /// Encodes what this rank has added since the last action, if anything, and forgets it.
  virtual ByteBuffer take_pending() = 0;
  virtual void merge(std::string_view pending) = 0;
};

/// What a context and its datasets share. It lives as long as any of them.
class Session {
 public:
  Session(MPI_Comm comm, const Options& options) : runtime(comm, options) {}

  /// Runs a collective call of the user's. Those cannot nest: the inner one would run on some ranks only.
  void collectively(std::string_view operation, FunctionRef<void()> body, std::uint64_t subject = 0);

  int next_dataset_id() { return datasets_++; }
  /// A number that is the same on all ranks, for a source that they make together.
  std::uint64_t next_source_number() { return ++sources_; }
  void add_counter(std::weak_ptr<CounterState> counter);
  /// Adds up what the ranks have counted, for use after work that is kept. Collective.
  void share_counters();

  Runtime runtime;

 private:
  int datasets_ = 0;
  std::uint64_t sources_ = 0;
  int counters_made_ = 0;
  std::map<int, std::weak_ptr<CounterState>> counters_;
  bool busy_ = false;
};

}  // namespace fanin::detail
