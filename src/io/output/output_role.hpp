#pragma once

#include "base/file_uses.hpp"
#include "fanin/detail/io/output.hpp"

namespace fanin::io {

/// `open_output` for a table that is written beside the results, and that no result may replace. Collective.
std::unique_ptr<Output> open_output_as(detail::FileRole role, detail::Runtime& runtime,
                                       const OutputSpec& spec);

}  // namespace fanin::io
