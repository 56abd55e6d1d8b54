#pragma once

#include <cstdint>
#include <span>

#include "fanin/detail/comm/communicator.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::io {

/// Turns the values of a key into a dimension of a grid. Their places are known only when all have been seen,
/// so the key's column holds integer codes in place of its values. A code means something on one rank alone.
class Axis {
 public:
  virtual ~Axis() = default;
  /// Collective. Returns the length of the dimension.
  virtual std::uint64_t arrange(detail::Communicator& comm) = 0;
  /// Replaces codes by their places.
  virtual void place(std::span<std::int64_t> codes) const = 0;
  /// The values at up to `batch_rows` places. They last until the next call.
  virtual Column coordinates(std::uint64_t first, std::size_t count) = 0;
};

}  // namespace fanin::io
