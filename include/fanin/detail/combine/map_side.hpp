#pragma once

#include <optional>

#include "fanin/detail/combine/aggregation_state.hpp"
#include "fanin/detail/combine/combine_policy.hpp"

namespace fanin::detail {

/// The map side of an aggregation: rows go into the state while that pays and fits, and otherwise straight
/// into the buckets.
///
/// Once the state has outgrown the cache, plain rows are *staged*: millions of them are partitioned by the
/// region of the hash map that they belong to, and then go in one region at a time. Each key's rows keep
/// their order.
class MapSide {
 public:
  MapSide(CombineState& state, Buckets& buckets, bool may_combine);

  /// Offers a batch. One of the two functions takes its leading rows, and says how many, which this returns.
  /// `write` puts them into the values' section of the buckets that it is given.
  std::size_t add(FunctionRef<std::size_t()> combine, FunctionRef<std::size_t(Buckets&)> write);
  /// Adds a block of records that some map side has written to its buckets before.
  void add_encoded(Section section, std::string_view block);
  Buckets& buckets() const { return buckets_; }
  /// Leaves all rows so far in the buckets.
  void flush();
  /// Hands on the results of an aggregation that needs no exchange, and has one partition.
  void finish_locally();

 private:
  std::size_t combine_or_bypass(FunctionRef<std::size_t()> combine, FunctionRef<std::size_t(Buckets&)> write);
  std::size_t stage(FunctionRef<std::size_t(Buckets&)> write);
  void add_staged();
  void drain_state();

  CombineState& state_;
  Buckets& buckets_;
  Memory& memory_;
  CombineLimits limits_;
  CombinePolicy policy_;
  Charge charge_;
  bool may_combine_;
  bool buckets_used_ = false;
  std::optional<Buckets> staged_;
  std::size_t staged_bytes_ = 0;
};

}  // namespace fanin::detail
