#include "io/text/member_cuts.hpp"

#include <algorithm>

#include "io/text/member_finder.hpp"

namespace fanin::io::text {
namespace {

enum Cuttable : std::uint64_t { anywhere, nowhere, at_members };

/// The cuts from `first` up to `end`, which are those in one file.
struct CutFile {
  std::size_t first;
  std::size_t end;
};

std::vector<CutFile> group_by_file(std::span<const SplitPlan::Cut> cuts) {
  std::vector<CutFile> groups;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    if (i == 0 || cuts[i].file != cuts[i - 1].file) groups.push_back({i, i});
    ++groups.back().end;
  }
  return groups;
}

/// A `Cuttable` for each group. Collective.
std::vector<std::uint64_t> survey_cut_files(detail::Runtime& runtime, std::span<const InputFile> files,
                                            std::span<const SplitPlan::Cut> cuts,
                                            std::span<const CutFile> groups, bool cuts_compressed) {
  // Most zstd files are one frame, in which all looking is in vain. Where files are many, little is lost if
  // they stay whole.
  const std::uint64_t reach = std::max<std::uint64_t>((128 << 20) / groups.size(), 2 << 20);
  std::vector<std::uint64_t> cuttable(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const InputFile& file = files[cuts[groups[i].first].file];
    if (reader_in_turn(runtime.hosts, file, i, groups.size()) != runtime.comm.rank()) continue;
    MemberFinder finder(file, [&] { runtime.comm.check(); });
    cuttable[i] = !finder.is_compressed()                                ? anywhere
                  : cuts_compressed && finder.has_several_members(reach) ? at_members
                                                                         : nowhere;
  }
  runtime.comm.sum(cuttable);
  return cuttable;
}

}  // namespace

MemberCuts cut_at_members(detail::Runtime& runtime, std::span<const InputFile> files,
                          std::span<const SplitPlan::Cut> cuts, bool cuts_compressed) {
  const std::vector<CutFile> groups = group_by_file(cuts);
  const std::vector<std::uint64_t> cuttable = survey_cut_files(runtime, files, cuts, groups, cuts_compressed);

  MemberCuts found{std::vector<std::uint64_t>(cuts.size())};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    std::optional<MemberFinder> finder;
    for (std::size_t i = groups[group].first; i < groups[group].end && cuttable[group] == at_members; ++i) {
      const InputFile& file = files[cuts[i].file];
      if (reader_in_turn(runtime.hosts, file, i, cuts.size()) != runtime.comm.rank()) continue;
      if (!finder) finder.emplace(file, [&] { runtime.comm.check(); });
      const std::uint64_t end = i + 1 < groups[group].end ? cuts[i + 1].offset : file.size;
      found.offsets[i] = finder->first_in(cuts[i].offset, end).value_or(0);
    }
  }
  if (std::ranges::count(cuttable, at_members) != 0) runtime.comm.sum(found.offsets);

  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto [first, end] = groups[group];
    std::vector<std::uint64_t> members;
    for (std::size_t i = first; i < end; ++i) {
      if (found.offsets[i] != 0) members.push_back(found.offsets[i]);
      if (cuttable[group] == anywhere) found.offsets[i] = cuts[i].offset;
    }
    if (members.empty()) continue;
    for (std::size_t i = first; i < end; ++i) {
      const auto next = std::ranges::lower_bound(members, cuts[i].offset);
      found.offsets[i] = next != members.end() ? *next : Slice::file_end;
    }
    found.by_file.emplace(cuts[first].file, std::move(members));
  }
  return found;
}

}  // namespace fanin::io::text
