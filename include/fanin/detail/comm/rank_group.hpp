#pragma once

#include <mpi.h>

#include <memory>
#include <vector>

namespace fanin::detail {

/// Some of a `Communicator`'s ranks, which exchange data among themselves. `Communicator::split` makes one.
class RankGroup {
 public:
  /// Empty on a rank that belongs to no group.
  const std::vector<int>& members() const { return members_; }

 private:
  friend class Communicator;

  std::vector<int> members_;
  std::shared_ptr<MPI_Comm> comm_;
};

}  // namespace fanin::detail
