#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fanin/arrow_stream.hpp"
#include "fanin/detail/base/bytes.hpp"

namespace fanin::table {

/// A column in Arrow's layout.
struct ArrowColumn {
  std::string name;
  std::string format;
  std::vector<std::pair<std::string, std::string>> metadata;
  std::size_t nulls = 0;
  detail::ByteBuffer valid_bits;  ///< It may be empty if there are no nulls.
  detail::ByteBuffer elements;    ///< For text, the offsets.
  detail::ByteBuffer text;

  template <class IsNull>
  void mark_nulls(std::size_t rows, IsNull is_null) {
    auto* bits = reinterpret_cast<unsigned char*>(valid_bits.extend((rows + 7) / 8));
    std::fill_n(bits, valid_bits.size(), 0);
    for (std::size_t row = 0; row < rows; ++row) {
      const unsigned null = is_null(row) ? 1 : 0;
      nulls += null;
      bits[row / 8] |= (1 - null) << (row % 8);
    }
  }
};

/// A stream of one batch. Each column is freed as soon as the consumer has released it.
ArrowStream export_arrow(std::vector<ArrowColumn> columns, std::size_t rows);

}  // namespace fanin::table
