#pragma once

#include <optional>
#include <vector>

#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

/// The two hops of a shuffle by host.
///
/// Data for the j-th rank of any host first goes to the j-th rank of the sender's own host, its *gateway*.
/// The j-th ranks of all hosts form *rail* j, and the second hop runs along the rails. So a rank has a peer
/// for each host and for each rank of its own host, and not for each rank of the job.
///
/// On a host with fewer ranks than others, the count wraps around, and a rank serves several rails. Those
/// take turns, in *passes*.
class HostRoutes {
 public:
  explicit HostRoutes(const Runtime& runtime);

  int hosts() const { return static_cast<int>(ranks_by_host_.size()); }
  int most_ranks_on_a_host() const { return most_ranks_; }
  int passes() const { return (most_ranks_ + least_ranks_ - 1) / least_ranks_; }
  /// How many hosts lie between this rank's and that of `rank`, going round in rising order. It is 0 for the
  /// same host.
  int distance_to(int rank) const { return (host_of_[rank] - host_of_[rank_] + hosts()) % hosts(); }

  /// Makes the groups below, unless it has done so before. Collective.
  void connect(Communicator& comm);

  const RankGroup& own_host() const { return own_host_; }
  /// The member of `own_host` that is the gateway to `rank`.
  int gateway_to(int rank) const { return place_of_[rank] % static_cast<int>(own_ranks().size()); }
  bool is_gateway_to(int rank) const { return gateway_to(rank) == place_of_[rank_]; }

  /// This rank's rail in a pass. It has no members if the rank has none.
  const RankGroup& rail(int pass) const { return rails_[pass]; }
  /// The member of a gateway's rail that is `rank`, or nothing if that is reached in another pass.
  std::optional<int> rail_member(int pass, int rank) const {
    return place_of_[rank] / least_ranks_ == pass ? std::optional(host_of_[rank]) : std::nullopt;
  }

 private:
  const std::vector<int>& own_ranks() const { return ranks_by_host_[host_of_[rank_]]; }
  std::vector<int> rail_ranks(int pass) const;

  int rank_;
  std::vector<int> host_of_;
  std::vector<int> place_of_;  ///< Each rank's position on its host.
  std::vector<std::vector<int>> ranks_by_host_;
  int least_ranks_;
  int most_ranks_;
  RankGroup own_host_;
  std::vector<RankGroup> rails_;
};

}  // namespace fanin::detail
