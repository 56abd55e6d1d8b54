#include <algorithm>
#include <map>
#include <set>

#include "base/file_uses.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "io/copies.hpp"
#include "io/directory.hpp"
#include "io/input_guard.hpp"
#include "io/inputs.hpp"
#include "io/locality.hpp"
#include "io/natural_order.hpp"

namespace fanin::io {
namespace {

/// A file as one host has it.
struct Sighting {
  std::size_t argument = 0;
  InputFile file;
  FileIdentity identity;  ///< Only of a file that may be node-local.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& argument& file& identity;
  }
};

struct Listing {
  std::vector<InputFile> files;
  std::vector<InputFile> copied;  ///< Those of which hosts may have a copy each.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& files& copied;
  }
};

/// What this rank finds. Rank 0 looks for every path, and each other host's first rank for the `local` ones.
std::vector<Sighting> look_for(detail::Runtime& runtime, const std::vector<std::string>& paths,
                               std::span<const std::uint64_t> local) {
  const int rank = runtime.comm.rank();
  const int host = runtime.hosts.host_of_rank[rank];
  if (runtime.hosts.ranks_on(host).front() != rank) return {};
  std::vector<Sighting> sightings;
  FileFinder finder(runtime.memory.budget(), [&] { runtime.comm.check(); });
  for (std::size_t argument = 0; argument < paths.size(); ++argument) {
    if (rank != 0 && local[argument] == 0) continue;
    for (InputFile& file : finder.find(paths[argument])) {
      if (file.stream && rank != 0) continue;
      if (local[argument] != 0 && !file.stream) file.hosts = {host};
      const FileIdentity identity = file.hosts.empty() ? FileIdentity() : identity_of(file.path);
      sightings.push_back({argument, std::move(file), identity});
    }
  }
  finder.require_room();
  runtime.file_uses->reading_is_revised |= finder.has_reordered();
  return sightings;
}

/// Joins the hosts' lists into one that has each path once.
Listing join_sightings(const detail::Hosts& hosts, const std::vector<std::string>& paths,
                       const std::vector<detail::ByteBuffer>& lists) {
  std::vector<Sighting> joined;
  std::map<std::string, std::size_t> index_of_path;
  std::set<std::size_t> copied;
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
      if (known.file.size != seen.file.size)
        throw copies_differ(hosts, seen.file.path, known.file.hosts[0], seen.file.hosts[0]);
      if (!provably_one_file(known.identity, seen.identity)) copied.insert(entry->second);
      if (seen.file.stamps[0] != known.file.stamps[0]) known.file.stamps.push_back(seen.file.stamps[0]);
      known.file.hosts.push_back(seen.file.hosts[0]);
      if (known.file.hosts.size() == hosts.names.size()) known.file.hosts.clear();
    }
  }
  for (std::size_t argument = 0; argument < paths.size(); ++argument) {
    if (!found[argument]) throw nothing_found(paths[argument]);
  }

  Listing listing;
  for (const std::size_t index : copied) listing.copied.push_back(joined[index].file);
  listing.files.reserve(joined.size());
  for (Sighting& sighting : joined) listing.files.push_back(std::move(sighting.file));
  std::ranges::stable_sort(listing.files, {}, &InputFile::hosts);
  return listing;
}

}  // namespace

std::vector<InputFile> list_inputs(detail::Runtime& runtime, std::vector<std::string> paths) {
  const std::vector<std::string> given = paths;
  undo_shell_order(paths);
  runtime.file_uses->reading_is_revised |= paths != given;
  detail::Communicator& comm = runtime.comm;
  Listing listing;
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
        detail::ByteBuffer bytes;
        if (comm.rank() == 0) {
          listing = join_sightings(runtime.hosts, paths, lists);
          guard_inputs(runtime, listing.files);
          bytes = detail::to_bytes(listing);
        }
        comm.broadcast(bytes, 0);
        if (comm.rank() != 0) listing = detail::from_bytes<Listing>(bytes.view());
        require_equal_copies(runtime, listing.copied);
        locate_blocks(runtime, listing.files);
      },
      paths.size());
  return std::move(listing.files);
}

}  // namespace fanin::io
