// The lists are merged along a tree of the hosts. A file that every host has then takes no more room on its
// way than one that a single host has.

#include "io/host_lists.hpp"

#include <algorithm>
#include <map>

#include "comm/team.hpp"

namespace fanin::io {
namespace {

/// A path, as some hosts have it.
struct HeldFile {
  Sighting first;
  /// Ranges of hosts, as the first and the one after the last. None for a file that all hosts share.
  std::vector<std::pair<int, int>> hosts;
  bool is_copied = false;  ///< The hosts may have a file each.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& first.argument& first.file& first.identity& hosts& is_copied;
  }
};

void add_holders(const detail::Hosts& hosts, HeldFile& known, const HeldFile& later) {
  if (known.hosts.empty()) return;
  if (known.first.file.size != later.first.file.size)
    throw copies_differ(hosts, known.first.file.path, known.hosts.front().first, later.hosts.front().first);
  known.is_copied |= later.is_copied || !provably_one_file(known.first.identity, later.first.identity);
  for (const auto& [begin, end] : later.hosts) {
    if (known.hosts.back().second != begin) known.hosts.emplace_back(begin, end);
    known.hosts.back().second = end;
  }
}

void merge_lists(const detail::Hosts& hosts, std::vector<HeldFile>& files, std::vector<HeldFile> later) {
  files.reserve(files.size() + later.size());  // The index points into it.
  std::map<std::string_view, HeldFile*> by_path;
  for (HeldFile& file : files) by_path.emplace(file.first.file.path, &file);
  for (HeldFile& file : later) {
    const auto known = by_path.find(file.first.file.path);
    known != by_path.end() ? add_holders(hosts, *known->second, file)
                           : void(files.push_back(std::move(file)));
  }
}

/// Rank 0's list has the shared files too, in the order of the names.
std::vector<HeldFile> list_of_host(const detail::Runtime& runtime, std::vector<Sighting> shared,
                                   std::vector<Sighting> own) {
  const int rank = runtime.comm.rank();
  const int host = runtime.hosts.host_of_rank[rank];
  if (rank != 0) shared.clear();
  std::vector<HeldFile> files;
  files.reserve(shared.size() + own.size());
  for (Sighting& sighting : shared) files.push_back({std::move(sighting)});
  for (Sighting& sighting : own) {
    HeldFile& file = files.emplace_back(HeldFile{std::move(sighting)});
    if (!file.first.file.stream) file.hosts = {{host, host + 1}};
  }
  std::ranges::stable_sort(files, {}, [](const HeldFile& file) { return file.first.argument; });
  return files;
}

HostSet host_set(const HeldFile& file, const detail::Hosts& hosts) {
  HostSet set;
  if (file.hosts.empty() || file.hosts.front() == std::pair(0, static_cast<int>(hosts.names.size())))
    return set;
  for (const auto& [begin, end] : file.hosts) {
    for (int host = begin; host < end; ++host) set.push_back(host);
  }
  return set;
}

/// Collective. `stamps` matters on each host's first rank.
void use_own_stamps(detail::Runtime& runtime, const std::map<std::string, std::uint64_t>& stamps,
                    std::vector<HeldFile>& files) {
  std::vector<std::pair<std::size_t, std::uint64_t>> others;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const InputFile& file = files[i].first.file;
    if (const auto own = stamps.find(file.path); own != stamps.end() && own->second != file.stamp)
      others.emplace_back(i, own->second);
  }
  detail::ByteBuffer bytes = detail::to_bytes(others);
  detail::Team::of_own_host(runtime).broadcast(bytes);
  for (const auto& [index, stamp] : detail::from_bytes<decltype(others)>(bytes.view()))
    files[index].first.file.stamp = stamp;
}

}  // namespace

std::vector<Sighting> join_host_lists(detail::Runtime& runtime, std::vector<Sighting> shared,
                                      std::vector<Sighting> own) {
  std::map<std::string, std::uint64_t> stamps;
  for (const Sighting& sighting : own) {
    if (!sighting.file.stream) stamps.emplace(sighting.file.path, *sighting.file.stamp);
  }
  std::vector<HeldFile> files = list_of_host(runtime, std::move(shared), std::move(own));
  detail::Team::of_host_leaders(runtime).merge(
      files, [&](auto& earlier, auto later) { merge_lists(runtime.hosts, earlier, std::move(later)); });
  detail::ByteBuffer bytes;
  if (runtime.comm.rank() == 0) bytes = detail::to_bytes(files);
  runtime.comm.broadcast(bytes, 0);
  files = detail::from_bytes<std::vector<HeldFile>>(std::exchange(bytes, {}).view());
  use_own_stamps(runtime, stamps, files);

  std::vector<Sighting> joined;
  std::vector<InputFile> copied;
  joined.reserve(files.size());
  for (HeldFile& file : files) {
    file.first.file.hosts = host_set(file, runtime.hosts);
    if (file.is_copied) copied.push_back(file.first.file);
    joined.push_back(std::move(file.first));
  }
  require_equal_copies(runtime, copied);
  return joined;
}

}  // namespace fanin::io
