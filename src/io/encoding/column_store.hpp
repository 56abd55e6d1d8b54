#pragma once

#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/base/memory.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::io {

/// Owns any number of entries, with their text: a dictionary, or the values of an encoded batch.
class ColumnStore {
 public:
  std::size_t size() const { return size_; }
  std::size_t bytes() const;
  void clear();

  /// Adds the first rows of a plain column.
  void append(const Column& plain, std::size_t rows);
  void append(const Value& value);
  /// Adds the values of the first rows of a column that is flat or a dictionary.
  void append_rows(const Column& column, std::size_t rows);

  /// `column` with `change(plain column, rows)` applied to its entries, of which it has `count`. The results
  /// replace what this holds, unless they are there already from a column with the same stamp.
  Column changed(const Column& column, std::size_t count,
                 detail::FunctionRef<Column(const Column&, std::size_t)> change);

  /// A flat column, which lasts until the next change. Any of its functions may be used, even if it has a
  /// width.
  Column view() const;
  /// The same as a dictionary, with a stamp that changes when the entries do.
  Column dictionary(const std::uint32_t* codes) const;

 private:
  /// Makes room for more entries of these kinds.
  void extend(std::size_t count, unsigned kinds);
  std::string_view keep(std::string_view text);

  std::size_t size_ = 0;
  unsigned present_ = 0;
  bool float32_ = true;
  mutable std::uint64_t stamp_ = 0;  ///< 0 until it is asked for.
  std::uint64_t source_stamp_ = 0;   ///< For `changed`.
  // These never shrink. A missing entry's number is NaN.
  detail::LargeVector<Kind> kinds_;
  detail::LargeVector<Number> numbers_;
  std::vector<Int128> wides_;
  detail::LargeVector<std::string_view> texts_;
  std::vector<detail::ByteBuffer> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace fanin::io
