#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "fanin/base/file.hpp"
#include "fanin/codec/codec.hpp"
#include "io/directory.hpp"
#include "io/input_guard.hpp"
#include "io/inputs.hpp"

namespace fanin::io {
namespace {

/// A file as one host has it.
struct Sighting {
  std::size_t argument = 0;
  InputFile file;
  std::uint64_t digest = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& argument& file& digest;
  }
};

/// Tells copies of a file from different files with one name and size, by three samples.
std::uint64_t sample_digest(const InputFile& input) {
  const detail::File file(input.path, O_RDONLY);
  std::array<char, 4096> sample{};
  const std::uint64_t last = input.size - std::min<std::uint64_t>(input.size, sample.size());
  std::uint64_t digest = input.size;
  for (const std::uint64_t offset : {std::uint64_t{0}, last / 2, last}) {
    digest = XXH3_64bits_withSeed(sample.data(), file.read_at(offset, sample.data(), sample.size()), digest);
  }
  return digest;
}

/// What this rank finds. Rank 0 looks for every path, and each other host's first rank for the `local` ones.
std::vector<Sighting> look_for(const detail::Runtime& runtime, const std::vector<std::string>& paths,
                               std::span<const std::uint64_t> local) {
  const int rank = runtime.comm.rank();
  const int host = runtime.hosts.host_of_rank[rank];
  if (runtime.hosts.ranks_on(host).front() != rank) return {};
  std::vector<Sighting> sightings;
  FileFinder finder;
  for (std::size_t argument = 0; argument < paths.size(); ++argument) {
    if (rank != 0 && local[argument] == 0) continue;
    for (InputFile& file : finder.find(paths[argument])) {
      if (file.stream && rank != 0) continue;
      if (local[argument] != 0 && !file.stream) file.hosts = {host};
      const std::uint64_t digest = file.hosts.empty() ? 0 : sample_digest(file);
      sightings.push_back({argument, std::move(file), digest});
    }
  }
  return sightings;
}

/// Joins the hosts' lists into one that has each path once.
std::vector<InputFile> join_sightings(const detail::Hosts& hosts, const std::vector<std::string>& paths,
                                      const std::vector<detail::ByteBuffer>& lists) {
  std::vector<Sighting> joined;
  std::map<std::string, std::size_t> index_of_path;
  std::vector<bool> found(paths.size());
  for (const detail::ByteBuffer& list : lists) {
    for (Sighting& seen : detail::from_bytes<std::vector<Sighting>>(list.view())) {
      found[seen.argument] = true;
      const auto [entry, is_new] = index_of_path.emplace(seen.file.path, joined.size());
      if (is_new) {
        joined.push_back(std::move(seen));
        continue;
      }
      Sighting& known = joined[entry->second];
      if (known.file.hosts.empty()) continue;
      if (known.digest != seen.digest) {
        throw detail::input_error(fmt::format(
            "{} differs between the hosts {} and {} (give each host's own files names of their own)",
            detail::printable(seen.file.path), hosts.names[known.file.hosts[0]],
            hosts.names[seen.file.hosts[0]]));
      }
      known.file.hosts.push_back(seen.file.hosts[0]);
      if (known.file.hosts.size() == hosts.names.size()) known.file.hosts.clear();
    }
  }
  for (std::size_t argument = 0; argument < paths.size(); ++argument) {
    if (!found[argument]) throw nothing_found(paths[argument]);
  }

  std::vector<InputFile> files;
  files.reserve(joined.size());
  for (Sighting& sighting : joined) files.push_back(std::move(sighting.file));
  std::ranges::stable_sort(files, {}, &InputFile::hosts);
  return files;
}

}  // namespace

std::vector<InputFile> list_inputs(detail::Runtime& runtime, const std::vector<std::string>& paths) {
  detail::Communicator& comm = runtime.comm;
  detail::ByteBuffer listing;
  comm.collectively(
      "listing the input",
      [&] {
        if (paths.empty()) throw detail::usage_error("no input is named");
        std::vector<std::uint64_t> local(paths.size());
        if (runtime.hosts.names.size() > 1) {
          if (comm.rank() == 0) std::ranges::transform(paths, local.begin(), may_be_node_local);
          comm.sum(local);
        }
        const auto lists = comm.gather(detail::to_bytes(look_for(runtime, paths, local)).view(), 0);
        if (comm.rank() == 0) {
          std::vector<InputFile> files = join_sightings(runtime.hosts, paths, lists);
          guard_inputs(runtime, files);
          listing = detail::to_bytes(files);
        }
        comm.broadcast(listing, 0);
      },
      paths.size());
  return detail::from_bytes<std::vector<InputFile>>(listing.view());
}

}  // namespace fanin::io
