#pragma once

#include <vector>

#include "table/rows/batches.hpp"

// Whole columns in one piece of memory each, which grow batch by batch.

namespace fanin::table {

class FlatTexts {
 public:
  FlatTexts() { detail::store(offsets.extend(sizeof(std::int64_t)), std::int64_t{0}); }

  /// A number is spelled with `decimal_point`, and a missing value is empty.
  void append(const io::Column& column, std::size_t first, std::size_t rows, char decimal_point);
  std::size_t size() const { return offsets.size() / sizeof(std::int64_t) - 1; }
  std::string_view operator[](std::size_t row) const {
    const auto* at = reinterpret_cast<const std::int64_t*>(offsets.data()) + row;
    return {bytes.data() + at[0], bytes.data() + at[1]};
  }
  bool is_utf8() const;

  detail::ByteBuffer offsets;  ///< One more than there are rows.
  detail::ByteBuffer bytes;
  bool may_have_empty = false;
};

class FlatNumbers {
 public:
  /// `column` holds no text.
  void append(const io::Column& column, std::size_t first, std::size_t rows);
  std::size_t size() const { return words.size() / sizeof(io::Number); }
  /// All rows. Its `kinds` is null if there is only one.
  io::Column view() const {
    return {.present = present_,
            .kinds = kinds_.data(),
            .numbers = reinterpret_cast<const io::Number*>(words.data()),
            .wides = wides_.data()};
  }

  detail::ByteBuffer words;

 private:
  unsigned present_ = 0;
  std::vector<io::Kind> kinds_;
  std::vector<io::Int128> wides_;
};

}  // namespace fanin::table
