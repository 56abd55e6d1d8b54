#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/io/source.hpp"

// Ways to look at the entries of an encoded column.

namespace fanin::io {

template <class T>
inline constexpr Width width_of = std::is_same_v<T, std::int8_t>     ? Width::int8
                                  : std::is_same_v<T, std::uint8_t>  ? Width::uint8
                                  : std::is_same_v<T, std::int16_t>  ? Width::int16
                                  : std::is_same_v<T, std::uint16_t> ? Width::uint16
                                  : std::is_same_v<T, std::int32_t>  ? Width::int32
                                  : std::is_same_v<T, std::uint32_t> ? Width::uint32
                                  : std::is_same_v<T, float>         ? Width::float32
                                  : std::is_same_v<T, double>        ? Width::float64
                                                                     : Width::none;

inline bool is_float(Width width) { return width == Width::float32 || width == Width::float64; }

/// Whether entries differ in their kind, which `kinds` then has.
inline bool uses_kinds(const Column& column) {
  return (column.present & (column.present - 1)) != 0 && !is_float(column.width);
}

/// Whether a column holds nothing but this kind and missing values.
inline bool holds_only(Kind kind, const Column& column) {
  return (column.present & ~bit(Kind::missing)) == bit(kind);
}

/// Calls `visit` with a column's numbers, as a pointer to their type. Without a width, that is `int64_t`.
template <class Visit>
[[gnu::always_inline]] inline decltype(auto) with_numbers(const Column& column, Visit visit) {
  switch (column.width) {
    case Width::int8: return visit(static_cast<const std::int8_t*>(column.packed));
    case Width::uint8: return visit(static_cast<const std::uint8_t*>(column.packed));
    case Width::int16: return visit(static_cast<const std::int16_t*>(column.packed));
    case Width::uint16: return visit(static_cast<const std::uint16_t*>(column.packed));
    case Width::int32: return visit(static_cast<const std::int32_t*>(column.packed));
    case Width::uint32: return visit(static_cast<const std::uint32_t*>(column.packed));
    case Width::float32: return visit(static_cast<const float*>(column.packed));
    case Width::float64: return visit(static_cast<const double*>(column.packed));
    default: return visit(reinterpret_cast<const std::int64_t*>(column.numbers));
  }
}

/// The same for a column of integers.
template <class Visit>
[[gnu::always_inline]] inline decltype(auto) with_integers(const Column& column, Visit visit) {
  return with_numbers(column, [&]<class T>(const T* numbers) {
    return visit(
        reinterpret_cast<const std::conditional_t<std::is_integral_v<T>, T, std::int64_t>*>(numbers));
  });
}

/// A flat column of numbers in their own width. If integers may be missing, the caller sets `kinds`.
template <class T>
Column packed_column(const T* numbers, bool may_miss) {
  static_assert(width_of<T> != Width::none);
  constexpr Kind kind = std::is_floating_point_v<T> ? Kind::real : Kind::integer;
  return {.present = bit(kind) | (may_miss ? bit(Kind::missing) : 0),
          .float32 = std::is_same_v<T, float>,
          .width = width_of<T>,
          .packed = numbers};
}

/// A column's entries from `first` on, as a flat column.
inline Column entries_of(Column column, std::size_t first = 0) {
  column.encoding = Encoding::flat;
  if (first == 0) return column;
  column.stamp = 0;
  if (uses_kinds(column)) column.kinds += first;
  if (column.width != Width::none) {
    column.packed =
        with_numbers(column, [first](const auto* numbers) -> const void* { return numbers + first; });
  } else if (column.may_hold(Kind::integer) || column.may_hold(Kind::real)) {
    column.numbers += first;
  }
  if (column.may_hold(Kind::wide)) column.wides += first;
  if (column.may_hold(Kind::text)) column.texts += first;
  return column;
}

/// The flat column `entries`, laid over rows as those of `model` are.
inline Column encoded_like(const Column& model, Column entries) {
  entries.encoding = model.encoding;
  entries.codes = model.codes;
  entries.dictionary_size = model.dictionary_size;
  return entries;
}

/// The stamp of what is computed from two stamped things. It is 0 if either is.
inline std::uint64_t joint_stamp(std::uint64_t first, std::uint64_t second) {
  return first != 0 && second != 0 ? detail::hash_words(first, second) | std::uint64_t{1} << 63 : 0;
}

/// Consecutive rows that have consecutive entries, or all the same one.
struct EntryRange {
  std::size_t first;
  std::size_t rows;
  bool repeats;
};

/// Walks over the rows of a column that is no dictionary.
class EntryCursor {
 public:
  EntryCursor(Encoding encoding, const Runs& runs, std::size_t row = 0)
      : encoding_(encoding), runs_(runs), row_(row) {
    if (encoding == Encoding::cycle) entry_ = static_cast<std::uint32_t>(row) % runs.length;
    if (encoding == Encoding::runs) entry_ = std::ranges::upper_bound(runs.ends, row) - runs.ends.begin();
  }

  /// The range that starts at the next row, cut to `most_rows`.
  EntryRange peek(std::size_t most_rows) const {
    switch (encoding_) {
      case Encoding::constant: return {0, most_rows, true};
      case Encoding::runs: return {entry_, std::min(most_rows, runs_.ends[entry_] - row_), true};
      case Encoding::cycle: return {entry_, std::min(most_rows, runs_.length - entry_), false};
      default: return {row_, most_rows, false};
    }
  }
  /// `rows` is at most what `peek` has given.
  void advance(std::size_t rows) {
    row_ += rows;
    if (encoding_ == Encoding::runs) entry_ += row_ == runs_.ends[entry_] ? 1 : 0;
    if (encoding_ == Encoding::cycle) entry_ = entry_ + rows == runs_.length ? 0 : entry_ + rows;
  }

 private:
  Encoding encoding_;
  Runs runs_;
  std::size_t row_;
  std::size_t entry_ = 0;
};

}  // namespace fanin::io
