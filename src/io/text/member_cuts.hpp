#pragma once

#include <map>
#include <span>
#include <vector>

#include "io/split_plan.hpp"

namespace fanin::io::text {

struct MemberCuts {
  std::vector<std::uint64_t> offsets;  ///< As `SplitPlan::MoveCuts` gives them.
  std::map<std::size_t, std::vector<std::uint64_t>>
      by_file;  ///< Of each compressed file that is cut, rising.
};

/// Moves each cut in a compressed file on to a member's start. The ranks share the search. Without
/// `cuts_compressed`, such files stay whole. Collective.
MemberCuts cut_at_members(detail::Runtime& runtime, std::span<const InputFile> files,
                          std::span<const SplitPlan::Cut> cuts, bool cuts_compressed);

}  // namespace fanin::io::text
