#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/block_store.hpp"
#include "table/numeric/kernels.hpp"
#include "table/numeric/passes.hpp"

namespace fanin::table {

struct FeatureSpec {
  std::vector<std::string> names;
  /// It becomes one more column, of 0 and 1.
  std::optional<std::string> label;
  /// The label that counts as 1, while all others count as 0. Without it, labels must be 0 or 1.
  std::optional<std::string> positive;
  /// Leaves out a row with a missing value, which otherwise stops the job.
  bool drop_missing = false;
  std::optional<int> depth;
  MemoryNeeds needs;  ///< Of the passes that will follow.
};

/// Each column's mean and population variance.
struct Spread {
  std::vector<double> means;
  std::vector<double> variances;
};

/// The features of a model, as finite numbers. They are read once and cached for many passes, and spill if
/// they exceed the budget. Every call that makes a pass is collective.
class Features {
 public:
  Features(const JobInput& input, const FeatureSpec& spec);

  detail::Runtime& runtime() const { return passes_.node().runtime(); }
  /// See `Node::definition`.
  std::optional<std::uint64_t> definition() const { return passes_.node().definition(); }
  /// The label counts too.
  std::size_t columns() const { return names_.size(); }
  std::uint64_t rows() const { return row_starts_.back(); }
  std::uint64_t dropped_rows() const { return dropped_rows_; }

  /// `add(accumulator, tiles)` sees each row once.
  template <class C, class Add, class Comb>
  C aggregate(const char* name, const C& zero, Add add, Comb comb) {
    const auto fold = [&](C& into, int partition) {
      each_run(partition, [&](const Tiles& tiles) { add(into, tiles); });
    };
    return passes_.aggregate(name, zero, fold, comb);
  }
  /// `count` sums. `add` gets `lanes` adjacent partial sums for each.
  std::vector<double> sums(const char* name, std::size_t count, std::size_t lanes,
                           detail::FunctionRef<void(const Tiles&, double*)> add);

  /// Throws if a column's squares overflow a double.
  Spread spread();
  /// All rows, one after another.
  std::vector<double> collect();

 private:
  void each_run(int partition, detail::FunctionRef<void(const Tiles&)> visit);
  std::size_t list_of(int partition) const;

  std::vector<std::string> names_;
  Passes passes_;
  detail::BlockStore store_;
  std::vector<std::uint64_t> row_starts_;  ///< Of each partition, and the end.
  std::uint64_t dropped_rows_ = 0;
};

}  // namespace fanin::table
