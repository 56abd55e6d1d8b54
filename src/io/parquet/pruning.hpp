#pragma once

#include <span>
#include <vector>

#include "io/parquet/selection.hpp"
#include "io/row_filter.hpp"

namespace fanin::io::parquet {

/// False if a file's path and the keys of its folders rule out all its rows.
bool may_pass(RowFilter& filter, const Selection& selection, const InputFile& file);

/// For each row group, false if its statistics rule out all its rows.
std::vector<bool> may_pass(RowFilter& filter, const Selection& selection, const InputFile& file,
                           const Footer& footer, std::span<const FeedSource> sources, std::uint64_t budget);

}  // namespace fanin::io::parquet
