#pragma once

#include <memory>

#include "fanin/detail/io/source.hpp"
#include "io/output/axis.hpp"

namespace fanin::table {

/// Every bin from the lowest to the highest, for a key that is a `bin`. A missing key comes before them, and
/// infinities lie at their ends.
std::shared_ptr<io::Axis> bin_axis(const io::ColumnInfo& key);

/// The key's distinct values, in the order of `--sort`. Every rank holds them, in up to `most_bytes`.
std::shared_ptr<io::Axis> value_axis(const io::ColumnInfo& key, std::size_t most_bytes);

}  // namespace fanin::table
