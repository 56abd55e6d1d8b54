#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// A counter's state, without its type. It keeps sums of amounts in a few tallies.
class CounterState {
 public:
  enum Tally {
    fresh,   ///< Just added on this rank.
    kept,    ///< Added on this rank, and safe from `drop_additions`.
    shared,  ///< Added on any rank since the last `take_shared`.
    merged,  ///< Scratch space, in which two ranks' amounts are added up.
    tallies_end
  };

  virtual ~CounterState() = default;
  /// Empties a tally, and returns its sum encoded, or nothing if nothing was added.
  virtual ByteBuffer take(Tally tally) = 0;
  /// What goes to `shared` also goes to the counter's value.
  virtual void add_encoded(Tally tally, std::string_view amount) = 0;

  std::string name;
  const char* type = "";
};

/// The counters of a context.
class Counters {
 public:
  /// Encoded amounts, each with a key by which a later run finds its counter.
  using Amounts = std::vector<std::pair<std::string, std::string>>;

  void add_counter(std::weak_ptr<CounterState> counter);
  /// Adds up what the ranks have counted, for use after work that is kept. Collective.
  void share(Runtime& runtime);
  /// Forgets what has not been shared: a failed stage counts nothing.
  void forget();

  /// Returns what this rank has added since the last call, which can then no longer be dropped.
  Amounts keep_additions();
  /// Forgets it instead, because the work will be done again.
  void drop_additions();
  /// What all ranks have shared since the last call.
  Amounts take_shared();
  /// Counts on this rank what an earlier run has counted, for work that is now skipped.
  void restore(const Amounts& amounts);

 private:
  void each(FunctionRef<void(const std::string& key, CounterState&)> visit) const;

  int made_ = 0;
  std::map<int, std::weak_ptr<CounterState>> counters_;
};

}  // namespace fanin::detail
