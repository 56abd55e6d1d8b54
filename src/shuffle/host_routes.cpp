#include "shuffle/host_routes.hpp"

#include <algorithm>

namespace fanin::detail {

HostRoutes::HostRoutes(const Runtime& runtime)
    : rank_(runtime.comm.rank()), host_of_(runtime.hosts.host_of_rank) {
  for (int rank = 0; rank < std::ssize(host_of_); ++rank) {
    if (const int size = runtime.shuffle_route.ranks_per_host) host_of_[rank] = rank / size;
    if (host_of_[rank] == hosts()) ranks_by_host_.emplace_back();
    std::vector<int>& ranks = ranks_by_host_[host_of_[rank]];
    place_of_.push_back(static_cast<int>(ranks.size()));
    ranks.push_back(rank);
  }
  const auto [least, most] =
      std::ranges::minmax_element(ranks_by_host_, {}, [](const auto& ranks) { return ranks.size(); });
  least_ranks_ = static_cast<int>(least->size());
  most_ranks_ = static_cast<int>(most->size());
}

// A pass has as many rails as the smallest host has ranks, so no rank is on two of them.
std::vector<int> HostRoutes::rail_ranks(int pass) const {
  std::vector<int> members;
  for (int rail = pass * least_ranks_; rail < std::min((pass + 1) * least_ranks_, most_ranks_); ++rail) {
    if (own_ranks()[rail % own_ranks().size()] != rank_) continue;
    for (const std::vector<int>& ranks : ranks_by_host_) members.push_back(ranks[rail % ranks.size()]);
  }
  return members;
}

void HostRoutes::connect(Communicator& comm) {
  if (!rails_.empty()) return;
  own_host_ = comm.split(own_ranks());
  std::vector<RankGroup> rails;
  rails.reserve(passes());
  for (int pass = 0; pass < passes(); ++pass) rails.push_back(comm.split(rail_ranks(pass)));
  rails_ = std::move(rails);
}

}  // namespace fanin::detail
