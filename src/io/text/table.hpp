#pragma once

#include <memory>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/inputs.hpp"

namespace fanin::io::text {

/// Collective, for use inside `collectively`.
std::unique_ptr<TableFiles> find_text_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                            const ReadOptions& options);

}  // namespace fanin::io::text
