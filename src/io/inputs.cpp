#include "io/inputs.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <limits>
#include <map>

#include "fanin/detail/base/partitions.hpp"
#include "io/locality.hpp"

namespace fanin::io {

int first_reader(const detail::Hosts& hosts, const InputFile& file) {
  if (file.hosts.empty()) return 0;
  return static_cast<int>(std::ranges::find(hosts.host_of_rank, file.hosts.front()) -
                          hosts.host_of_rank.begin());
}

int reader_in_turn(const detail::Hosts& hosts, const InputFile& file, std::size_t index, std::size_t count) {
  return file.hosts.empty() ? static_cast<int>(index * hosts.host_of_rank.size() / count)
                            : first_reader(hosts, file);
}

std::vector<std::string> host_names(const detail::Hosts& hosts, const PartitionLoad& load) {
  std::vector<std::string> names(load.stored_on.begin(), load.stored_on.end());
  for (const int host : load.hosts) names.push_back(hosts.names[host]);
  return names;
}

std::uint64_t fingerprint_inputs(std::span<const InputFile> files, std::string_view reading) {
  std::uint64_t hash = XXH3_64bits(reading.data(), reading.size());
  for (const InputFile& file : files) {
    const std::string facts = fmt::format("{} {} {}", file.size, file.modified_ns, file.path);
    hash = XXH3_64bits_withSeed(facts.data(), facts.size(), hash);
  }
  return hash;
}

int partition_count(std::optional<int> wanted, std::uint64_t total_bytes) {
  if (wanted) return detail::checked_partitions(*wanted);
  constexpr std::uint64_t mebibyte = 1 << 20;
  const std::uint64_t bytes = std::clamp((total_bytes + 255) / 256, mebibyte, 64 * mebibyte);
  return static_cast<int>(
      std::clamp<std::uint64_t>((total_bytes + bytes - 1) / bytes, 1, std::numeric_limits<int>::max()));
}

int split_count(std::uint64_t total_bytes, int ranks) {
  const auto least = static_cast<int>(std::min(total_bytes >> 20, std::uint64_t{32} * ranks));
  return std::clamp(partition_count({}, total_bytes), least, std::max(1 << 14, 64 * ranks));
}

void check_partitions_fit(const detail::Runtime& runtime, std::optional<int> wanted) {
  constexpr std::size_t planned_bytes = 128;
  if (wanted) runtime.memory.budget().check_partitions(detail::checked_partitions(*wanted), planned_bytes);
}

detail::Placement place_partitions(const detail::Hosts& hosts, std::span<const PartitionLoad> loads) {
  std::map<HostSet, std::vector<std::size_t>> partitions_by_hosts;
  for (std::size_t partition = 0; partition < loads.size(); ++partition) {
    if (!loads[partition].stream) partitions_by_hosts[loads[partition].hosts].push_back(partition);
  }

  std::vector<int> owners(loads.size(), 0);
  for (const auto& [set, partitions] : partitions_by_hosts) {
    std::vector<int> readers;
    for (int rank = 0; rank < std::ssize(hosts.host_of_rank); ++rank) {
      if (set.empty() || std::ranges::binary_search(set, hosts.host_of_rank[rank])) readers.push_back(rank);
    }
    std::vector<std::uint64_t> weights;
    for (const std::size_t partition : partitions) weights.push_back(loads[partition].weight);
    const auto blocks = detail::Placement::balanced(weights, static_cast<int>(readers.size()));
    for (int i = 0; i < blocks.partitions(); ++i) owners[partitions[i]] = readers[blocks.owner(i)];
    if (set.empty()) place_near_blocks(hosts, loads, partitions, owners);
  }
  return detail::Placement(owners);
}

std::vector<std::size_t> files_to_survey(const detail::Runtime& runtime, std::span<const InputFile> files) {
  std::vector<PartitionLoad> loads;
  for (const InputFile& file : files) loads.push_back({.weight = 1, .hosts = file.hosts});
  const std::vector<int> own = place_partitions(runtime.hosts, loads).owned_by(runtime.comm.rank());
  return {own.begin(), own.end()};
}

}  // namespace fanin::io
