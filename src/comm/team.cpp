#include "comm/team.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace fanin::detail {
namespace {

constexpr int team_tag = 10'000;

}  // namespace

Team::Team(Communicator& comm, std::vector<int> ranks)
    : comm_(comm),
      ranks_(std::move(ranks)),
      index_(std::ranges::find(ranks_, comm.rank()) - ranks_.begin()) {}

Team Team::of_all(Communicator& comm) {
  std::vector<int> ranks(comm.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return {comm, std::move(ranks)};
}

Team Team::of_own_host(Runtime& runtime) {
  return {runtime.comm, runtime.hosts.ranks_on(runtime.hosts.host_of_rank[runtime.comm.rank()])};
}

Team Team::of_host_leaders(Runtime& runtime) {
  std::vector<int> leaders;
  for (int rank = 0; rank < runtime.comm.size(); ++rank) {
    if (runtime.hosts.host_of_rank[rank] == std::ssize(leaders)) leaders.push_back(rank);
  }
  return {runtime.comm, std::move(leaders)};
}

Share Team::share_of(std::size_t count) const {
  const auto start = [&](std::size_t index) { return (count * index + ranks_.size() - 1) / ranks_.size(); };
  return {start(index_), start(index_ + 1)};
}

std::size_t Team::reach() const {
  return is_first() ? std::bit_ceil(ranks_.size()) : std::size_t{1} << std::countr_zero(index_);
}

void Team::merge_bytes(FunctionRef<void(std::string_view)> add, FunctionRef<ByteBuffer()> encoded) const {
  comm_.barrier();
  if (!is_member()) return;
  for (std::size_t distance = 1; distance < reach() && index_ + distance < ranks_.size(); distance *= 2)
    add(comm_.receive(ranks_[index_ + distance], team_tag).view());
  if (!is_first()) comm_.send(ranks_[index_ - reach()], team_tag, encoded());
  comm_.finish_sends();
}

void Team::broadcast(ByteBuffer& bytes) const {
  comm_.barrier();
  if (!is_member()) return;
  if (!is_first()) bytes = comm_.receive(ranks_[index_ - reach()], team_tag);
  const auto sent = std::make_shared<const ByteBuffer>(bytes.view());
  for (std::size_t distance = reach() / 2; distance > 0; distance /= 2) {
    if (index_ + distance < ranks_.size())
      comm_.send(ranks_[index_ + distance], team_tag, sent->view(), sent);
  }
  comm_.finish_sends();
}

}  // namespace fanin::detail
