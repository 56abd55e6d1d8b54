#pragma once

#include <cstdint>

#include "io/text/dialect.hpp"
#include "io/text/window.hpp"

namespace fanin::io::text {

enum class Boundary {
  certain,
  inferred,   ///< From the quotes before the cut: it is right if they are well formed.
  malformed,  ///< A record that starts before the cut has a fault.
};

/// Moves `window`, which stands at a record's start, to the first record that starts at or after `cut`,
/// which is an offset in the stored file.
Boundary seek_record(Window& window, std::uint64_t cut, const Dialect& dialect);

}  // namespace fanin::io::text
