#pragma once

#include "fanin/detail/combine/aggregation_state.hpp"
#include "fanin/detail/combine/combine_policy.hpp"

namespace fanin::detail {

/// The map side of an aggregation: rows go into the state while that pays and fits, and otherwise straight
/// into the buckets.
class MapSide {
 public:
  MapSide(CombineState& state, Buckets& buckets, bool may_combine);

  /// Offers a batch. One of the two functions takes its leading rows, and says how many, which this returns.
  std::size_t add(FunctionRef<std::size_t()> combine, FunctionRef<std::size_t()> bypass);
  /// Adds a block of records that some map side has written to its buckets before.
  void add_encoded(Section section, std::string_view block);
  Buckets& buckets() const { return buckets_; }
  /// Empties the state into the buckets.
  void flush();
  /// Hands on the results of an aggregation that needs no exchange, and has one partition.
  void finish_locally();

 private:
  CombineState& state_;
  Buckets& buckets_;
  Memory& memory_;
  CombinePolicy policy_;
  Charge charge_;
  bool may_combine_;
  bool buckets_used_ = false;
};

}  // namespace fanin::detail
