#include "io/locality.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "fanin/detail/codec/codec.hpp"
#include "io/letter_case.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io {
namespace {

/// Hadoop and MPI may differ on whether a host's name has its domain.
std::string without_domain(const std::string& host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string::npos;
  return in_lower_case(is_address ? host : host.substr(0, host.find('.')));
}

using RanksByHost = std::map<std::string, std::vector<int>>;

std::vector<int> ranks_near(const PartitionLoad& load, const RanksByHost& ranks_by_host) {
  std::vector<int> near;
  for (const std::string& host : load.stored_on) {
    if (const auto found = ranks_by_host.find(without_domain(host)); found != ranks_by_host.end())
      near.insert(near.end(), found->second.begin(), found->second.end());
  }
  return near;
}

}  // namespace

void locate_blocks(detail::Runtime& runtime, std::vector<InputFile>& files) {
  if (std::ranges::none_of(files, [](const InputFile& file) { return file.remote.has_value(); })) return;
  using Maps = std::vector<std::pair<std::size_t, BlockMap>>;
  Maps own;
  for (const std::size_t file : files_to_survey(runtime, files)) {
    if (files[file].remote)
      own.emplace_back(file, webhdfs_module().locate_blocks(files[file], [&] { runtime.comm.check(); }));
  }
  for (const detail::ByteBuffer& bytes : runtime.comm.all_gather(detail::to_bytes(own).view())) {
    for (auto& [file, map] : detail::from_bytes<Maps>(bytes.view())) files[file].remote->map = std::move(map);
  }
}

std::span<const std::string> hosts_storing(const InputFile& file, std::uint64_t offset) {
  if (!file.remote) return {};
  const std::vector<Block>& blocks = file.remote->map.blocks;
  const auto block = std::ranges::upper_bound(blocks, offset, {}, &Block::end);
  return block != blocks.end() ? block->hosts : std::span<const std::string>();
}

void place_near_blocks(const detail::Hosts& hosts, std::span<const PartitionLoad> loads,
                       std::span<const std::size_t> partitions, std::vector<int>& owners) {
  const std::size_t ranks = hosts.host_of_rank.size();
  const auto is_stored_on_hosts = [&](std::size_t partition) { return !loads[partition].stored_on.empty(); };
  if (hosts.names.size() == 1 || std::ranges::none_of(partitions, is_stored_on_hosts)) return;
  RanksByHost ranks_by_host;
  for (std::size_t rank = 0; rank < ranks; ++rank)
    ranks_by_host[without_domain(hosts.names[hosts.host_of_rank[rank]])].push_back(static_cast<int>(rank));
  std::uint64_t total = 0;
  bool matters = false;
  for (const std::size_t partition : partitions) {
    total += loads[partition].weight;
    matters = matters || ranks_near(loads[partition], ranks_by_host).size() % ranks != 0;
  }
  if (!matters) return;

  std::vector<std::uint64_t> given(ranks);
  std::set<std::pair<std::uint64_t, int>> by_given;
  for (std::size_t rank = 0; rank < ranks; ++rank) by_given.emplace(0, rank);
  const auto has_room = [&](int rank, std::size_t partition) {
    return given[rank] + loads[partition].weight / 2 <= total / ranks;
  };
  // A rank that goes on where it has stopped need not search for a record's start, so it is asked first.
  int previous = -1;
  const auto give = [&](int rank, std::size_t partition) {
    owners[partition] = previous = rank;
    by_given.erase({given[rank], rank});
    by_given.emplace(given[rank] += loads[partition].weight, rank);
  };
  std::vector<std::size_t> far;
  for (const std::size_t partition : partitions) {
    const std::vector<int> near = ranks_near(loads[partition], ranks_by_host);
    const auto idlest = std::ranges::min_element(near, {}, [&](int rank) { return given[rank]; });
    if (std::ranges::count(near, previous) != 0 && has_room(previous, partition)) {
      give(previous, partition);
    } else if (idlest != near.end() && has_room(*idlest, partition)) {
      give(*idlest, partition);
    } else {
      far.push_back(partition);
    }
  }
  for (const std::size_t partition : far)
    give(previous >= 0 && has_room(previous, partition) ? previous : by_given.begin()->second, partition);
}

}  // namespace fanin::io
