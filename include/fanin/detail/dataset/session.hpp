#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "fanin/detail/comm/runtime.hpp"
#include "fanin/detail/dataset/counters.hpp"

namespace fanin::detail {

/// What a context and its datasets share. It lives as long as any of them.
class Session {
 public:
  Session(MPI_Comm comm, const Options& options) : runtime(comm, options) {}

  /// Runs one of the user's collective calls. They cannot nest, because the inner one would run on only some
  /// ranks.
  void collectively(std::string_view operation, FunctionRef<void()> body, std::uint64_t subject = 0);

  int next_dataset_id() { return datasets_++; }
  /// A number that is the same on all ranks, for a source that they make together.
  std::uint64_t next_source_number() { return ++sources_; }
  bool in_action() const { return busy_; }

  /// Keeps `object` alive until the next stage begins, or the action ends.
  void keep_for_stage(std::shared_ptr<const void> object) { stage_objects_.push_back(std::move(object)); }
  void release_stage_objects() { stage_objects_.clear(); }

  Runtime runtime;
  Counters counters;

 private:
  int datasets_ = 0;
  std::uint64_t sources_ = 0;
  std::vector<std::shared_ptr<const void>> stage_objects_;
  bool busy_ = false;
};

}  // namespace fanin::detail
