#pragma once

#include <vector>

#include "io/parquet/selection.hpp"
#include "io/row_filter.hpp"
#include "io/split_plan.hpp"

namespace fanin::io::parquet {

/// Consecutive rows of a row group.
struct RowRange {
  std::size_t group;
  std::uint64_t begin;
  std::uint64_t end;
};

/// What a job reads of a file. Row groups are its tiles, but a long one is several, so that the tiles weigh
/// about the same, and many ranks can share a file of few row groups.
struct FilePlan {
  struct Group {
    std::uint32_t index;
    std::uint32_t is_skipped;  ///< The filter rules it out, but it keeps its tiles.
    std::uint64_t rows;

    template <class Archive>
    void serialize(Archive& archive, unsigned /*version*/) {
      archive& index& is_skipped& rows;
    }
  };

  std::vector<Group> groups;
  std::uint64_t weight = 0;

  FileExtent extent() const;
  std::vector<RowRange> ranges(const Slice& slice) const;
  /// The share of its weight that some rows have.
  double bytes_per_row() const;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& groups& weight;
  }
};

/// One for each file. `filter` may be null. Runs inside `collectively`.
std::vector<FilePlan> plan_files(detail::Runtime& runtime, FileSet& files, const Selection& selection,
                                 RowFilter* filter);

}  // namespace fanin::io::parquet
