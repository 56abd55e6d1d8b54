#pragma once

#include <memory>

#include "fanin/detail/io/output.hpp"
#include "fanin/detail/io/source.hpp"
#include "io/output/axis.hpp"

namespace fanin::table {

/// A grid axis that assigns an integer code to each value of a key.
class CodedAxis : public io::Axis {
 public:
  /// No value has this code.
  static constexpr std::int64_t no_code = INT64_MIN;

  /// Writes the code of each row of a plain column, and adds new values to the axis. Local.
  virtual void encode(const io::Column& column, std::span<std::int64_t> codes) = 0;
};

/// The axis of a `bin` key: every bin from the lowest to the highest. A missing key comes first, and
/// infinities are at the ends.
std::shared_ptr<CodedAxis> bin_axis(const io::ColumnInfo& key);

/// The key's distinct values, in the order of `--sort`. Every rank holds them, in up to `most_bytes`.
std::shared_ptr<CodedAxis> value_axis(const io::ColumnInfo& key, std::size_t most_bytes);

/// The same for a key with a `date_calendar`, whose dates become CF times. It gives `header` their units.
std::shared_ptr<CodedAxis> date_axis(const io::ColumnInfo& key, std::size_t most_bytes,
                                     io::OutputColumn& header);

}  // namespace fanin::table
