#include <algorithm>

#include "base/file_uses.hpp"
#include "comm/team.hpp"
#include "io/directory.hpp"
#include "io/file_finder.hpp"
#include "io/host_lists.hpp"
#include "io/input_guard.hpp"
#include "io/locality.hpp"
#include "io/natural_order.hpp"

namespace fanin::io {
namespace {

/// As far as the types of their file systems tell. Collective.
std::vector<NameScope> scopes_of(detail::Runtime& runtime, const std::vector<std::string>& paths) {
  std::vector<std::uint64_t> may_be_local(paths.size());
  if (runtime.hosts.names.size() > 1) {
    const auto [begin, end] = detail::Team::of_all(runtime.comm).share_of(paths.size());
    for (std::size_t i = begin; i < end; ++i) may_be_local[i] = may_be_node_local(paths[i]) ? 1 : 0;
    runtime.comm.sum(may_be_local);
  }
  std::vector<NameScope> scopes(paths.size());
  std::ranges::transform(may_be_local, scopes.begin(), [](std::uint64_t local) {
    return local != 0 ? NameScope::unproven : NameScope::shared;
  });
  return scopes;
}

/// Collective. A name may have files on some hosts only.
void require_files_for_each(detail::Communicator& comm, const std::vector<std::string>& paths,
                            std::span<const Sighting> shared, std::span<const Sighting> own) {
  std::vector<std::uint64_t> found(paths.size());
  for (const Sighting& sighting : shared) found[sighting.argument] = 1;
  for (const Sighting& sighting : own) found[sighting.argument] = 1;
  comm.sum(found);
  if (const auto empty = std::ranges::find(found, 0); empty != found.end() && comm.rank() == 0)
    throw nothing_found(paths[empty - found.begin()]);
}

/// The same list on all ranks. Collective.
std::vector<Sighting> find_files(detail::Runtime& runtime, const std::vector<std::string>& paths) {
  std::vector<NameScope> scopes = scopes_of(runtime, paths);
  FileFinder finder(runtime, paths, scopes);
  std::vector<Sighting> shared = finder.find_together();
  const bool has_local = std::ranges::count(scopes, NameScope::node_local) != 0;
  std::vector<Sighting> own;
  if (has_local && detail::Team::of_own_host(runtime).is_first()) own = finder.find_alone();
  if (runtime.comm.rank() != 0) std::erase_if(own, [](const Sighting& seen) { return seen.file.stream; });
  require_files_for_each(runtime.comm, paths, shared, own);
  runtime.file_uses->reading_is_revised |= runtime.comm.any(finder.has_reordered());
  return has_local ? join_host_lists(runtime, std::move(shared), std::move(own)) : std::move(shared);
}

}  // namespace

std::vector<InputFile> list_inputs(detail::Runtime& runtime, std::vector<std::string> paths) {
  const std::vector<std::string> given = paths;
  undo_shell_order(paths);
  runtime.file_uses->reading_is_revised |= paths != given;
  std::vector<InputFile> files;
  runtime.comm.collectively(
      "listing the input",
      [&] {
        if (paths.empty()) throw detail::usage_error("no input is named");
        for (Sighting& sighting : find_files(runtime, paths)) files.push_back(std::move(sighting.file));
        std::ranges::stable_sort(files, {}, &InputFile::hosts);
        guard_inputs(runtime, files);
        locate_blocks(runtime, files);
      },
      paths.size());
  return files;
}

}  // namespace fanin::io
