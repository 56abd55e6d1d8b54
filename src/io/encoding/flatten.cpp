#include "io/encoding/flatten.hpp"

#include "io/encoding/packed_numbers.hpp"

namespace fanin::io {
namespace {

template <class T>
T* with_room(std::vector<T>& items, std::size_t count) {
  if (items.size() < count) items.resize(count);
  return items.data();
}

}  // namespace

/// `copy(entries, into)` fills an array of rows from an array of entries.
template <class Copy>
Column ColumnFlattener::copied(const Column& column, std::size_t rows, Copy copy) {
  if (uses_kinds(column)) copy(column.kinds, with_room(kinds_, rows));
  if (column.may_hold(Kind::integer) || column.may_hold(Kind::real)) {
    with_numbers(column, [&]<class T>(const T* numbers) {
      using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
      copy(numbers, reinterpret_cast<Wide*>(with_room(numbers_, rows)));
    });
  }
  if (column.may_hold(Kind::wide)) copy(column.wides, with_room(wides_, rows));
  if (column.may_hold(Kind::text)) copy(column.texts, with_room(texts_, rows));
  return with_exact_kinds(
      {column.present, kinds_.data(), numbers_.data(), wides_.data(), texts_.data(), column.float32}, column,
      rows);
}

Column ColumnFlattener::with_exact_kinds(Column plain, const Column& source, std::size_t rows) {
  if (uses_kinds(source)) {
    plain.present = 0;
    for (unsigned left = source.present; left != 0; left &= left - 1) {
      if (const int kind = std::countr_zero(left); std::memchr(plain.kinds, kind, rows) != nullptr)
        plain.present |= 1U << kind;
    }
  } else if (source.present == (bit(Kind::real) | bit(Kind::missing))) {
    plain.present = kinds_of_reals(plain.numbers, rows, with_room(kinds_, rows));
    plain.kinds = kinds_.data();
  }
  return plain;
}

Column ColumnFlattener::operator()(const Column& column, const Runs& runs, std::size_t first,
                                   std::size_t rows) {
  if (column.encoding == Encoding::flat ||
      (column.encoding == Encoding::cycle && first % runs.length + rows <= runs.length)) {
    const Column part = entries_of(column, column.encoding == Encoding::flat ? first : first % runs.length);
    Column plain{part.present, part.kinds, part.numbers, part.wides, part.texts, part.float32};
    if (part.width == Width::float64) {
      plain.numbers = static_cast<const Number*>(part.packed);
    } else if (part.width != Width::none) {
      widen(part, rows, with_room(numbers_, rows));
      plain.numbers = numbers_.data();
    }
    return with_exact_kinds(plain, part, rows);
  }
  // NOLINTBEGIN(bugprone-signed-char-misuse): those are numbers
  if (column.encoding == Encoding::dictionary) {
    return copied(column, rows, [codes = column.codes + first, rows](const auto* entries, auto* into) {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) into[row] = entries[codes[row]];
    });
  }
  return copied(column, rows, [&](const auto* entries, auto* into) {
    EntryCursor cursor(column.encoding, runs, first);
    for (std::size_t left = rows; left > 0;) {
      const EntryRange range = cursor.peek(left);
      const auto* from = entries + range.first;
      if (range.repeats) {
        const std::remove_pointer_t<decltype(into)> value = *from;
#pragma omp simd
        for (std::size_t row = 0; row < range.rows; ++row) into[row] = value;
      } else {
#pragma omp simd
        for (std::size_t row = 0; row < range.rows; ++row) into[row] = from[row];
      }
      into += range.rows;
      left -= range.rows;
      cursor.advance(range.rows);
    }
  });
  // NOLINTEND(bugprone-signed-char-misuse)
}

void BatchFlattener::operator()(const Batch& batch, detail::FunctionRef<void(const Batch&)> visit) {
  if (batch.is_plain()) return visit(batch);
  flatteners_.resize(batch.columns.size());
  columns_.resize(batch.columns.size());
  ShiftedOrigin origin;
  origin.input = &batch.origin;
  for (; origin.first_row < batch.rows; origin.first_row += batch_rows) {
    const std::size_t rows = std::min(batch_rows, batch.rows - origin.first_row);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (origin.first_row == 0 || batch.columns[i].encoding != Encoding::constant)
        columns_[i] = flatteners_[i](batch.columns[i], batch.runs, origin.first_row, rows);
    }
    visit({rows, columns_, origin});
  }
}

}  // namespace fanin::io
