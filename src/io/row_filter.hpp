#pragma once

#include <span>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"

namespace fanin::io {

/// What a source knows of a requested column, in each of several parts of a file that it has not read.
struct KnownValues {
  enum class Extent {
    nothing,
    exact,   ///< All of a part's rows have the value in `least`, which may be missing.
    bounds,  ///< A part's values are missing or lie from `least` to `greatest`. A missing bound says nothing.
  };

  Extent extent = Extent::nothing;
  // Plain columns with a row for each part. Text is ordered by its bytes.
  Column least;
  Column greatest;
};

/// Predicate pushdown: tells a source which rows the query's filters would drop, so that it can skip them. It
/// is only a hint, and the source may still return them.
class RowFilter {
 public:
  virtual ~RowFilter() = default;

  /// A table's scan has a filter even without them, for `keeps_cuts`.
  virtual bool has_conditions() const = 0;
  /// Whether knowing something of a requested column can help.
  virtual bool uses(std::size_t request) const = 0;
  /// False if the path alone rules out all of a file's rows.
  virtual bool may_pass(const std::string& path) = 0;
  /// For each of up to `batch_rows` parts of one file, false if none of its rows can pass. `known` has an
  /// element for each request.
  virtual std::vector<bool> may_pass(std::size_t parts, std::span<const KnownValues> known,
                                     const Origin& file) = 0;

  /// Set for a job with a checkpoint, which identifies partitions by number. The input is then split as it
  /// would be without the filter, and rows are skipped only while reading.
  bool keeps_cuts = false;
};

}  // namespace fanin::io
