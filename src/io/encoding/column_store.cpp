#include "io/encoding/column_store.hpp"

#include <cmath>

#include "io/encoding/flatten.hpp"
#include "io/encoding/packed_numbers.hpp"

namespace fanin::io {

std::size_t ColumnStore::bytes() const {
  return kinds_.size() + numbers_.size() * sizeof(Number) + wides_.size() * sizeof(Int128) +
         texts_.size() * sizeof(std::string_view) + kept_bytes_;
}

void ColumnStore::clear() {
  size_ = kept_bytes_ = 0;
  present_ = 0;
  stamp_ = source_stamp_ = 0;
  float32_ = true;
  if (kept_.empty()) return;
  kept_.resize(1);
  kept_.front().clear();
}

void ColumnStore::extend(std::size_t count, unsigned kinds) {
  size_ += count;
  present_ |= kinds;
  stamp_ = 0;
  const auto fit = [this](auto& items) {
    if (items.size() < size_) items.resize(size_);
  };
  fit(kinds_);
  fit(numbers_);
  if ((present_ & bit(Kind::wide)) != 0) fit(wides_);
  if ((present_ & bit(Kind::text)) != 0) fit(texts_);
}

std::string_view ColumnStore::keep(std::string_view text) {
  kept_bytes_ += text.size();
  return keep_text(kept_, text);
}

void ColumnStore::append(const Column& plain, std::size_t rows) {
  if (rows == 0) return;
  const std::size_t first = size_;
  extend(rows, plain.present);
  float32_ &= plain.float32 || !plain.may_hold(Kind::real);
  Kind* kinds = kinds_.data() + first;
  Number* numbers = numbers_.data() + first;
  uses_kinds(plain) ? std::copy_n(plain.kinds, rows, kinds) : std::fill_n(kinds, rows, plain.kind(0));
  if (!plain.may_hold(Kind::integer) && !plain.may_hold(Kind::real)) {
    std::fill_n(numbers, rows, Number{.real = NAN});
  } else if (plain.may_hold(Kind::missing)) {
    blank_missing(plain, rows, numbers);
  } else {
    std::copy_n(plain.numbers, rows, numbers);
  }
  if (plain.may_hold(Kind::wide)) std::copy_n(plain.wides, rows, wides_.data() + first);
  for (std::size_t row = 0; plain.may_hold(Kind::text) && row < rows; ++row) {
    if (kinds[row] == Kind::text) texts_[first + row] = keep(plain.texts[row]);
  }
}

void ColumnStore::append(const Value& value) {
  const auto kind = static_cast<Kind>(value.index());
  extend(1, bit(kind));
  float32_ &= kind != Kind::real;
  const std::size_t last = size_ - 1;
  kinds_[last] = kind;
  switch (kind) {
    case Kind::missing: numbers_[last].real = NAN; break;
    case Kind::integer: numbers_[last].integer = std::get<std::int64_t>(value); break;
    case Kind::wide: wides_[last] = std::get<Int128>(value); break;
    case Kind::real: numbers_[last].real = std::get<double>(value); break;
    case Kind::text: texts_[last] = keep(std::get<std::string_view>(value)); break;
  }
}

void ColumnStore::append_rows(const Column& column, std::size_t rows) {
  ColumnFlattener flatten;
  for (std::size_t first = 0; first < rows; first += batch_rows) {
    const std::size_t count = std::min(batch_rows, rows - first);
    append(flatten(column, {}, first, count), count);
  }
}

Column ColumnStore::changed(const Column& column, std::size_t count,
                            detail::FunctionRef<Column(const Column&, std::size_t)> change) {
  if (column.stamp == 0 || column.stamp != source_stamp_) {
    clear();
    ColumnFlattener flatten;
    for (std::size_t first = 0; first < count; first += batch_rows) {
      const std::size_t rows = std::min(batch_rows, count - first);
      append(change(flatten(entries_of(column), {}, first, rows), rows), rows);
    }
    source_stamp_ = column.stamp;
  }
  return encoded_like(column, dictionary(nullptr));
}

Column ColumnStore::view() const {
  Column column{present_ != 0 ? present_ : bit(Kind::missing), kinds_.data(), numbers_.data(), wides_.data(),
                texts_.data()};
  column.float32 = float32_ && column.may_hold(Kind::real);
  if (holds_only(Kind::real, column)) {
    column.width = Width::float64;
    column.packed = numbers_.data();
  }
  return column;
}

Column ColumnStore::dictionary(const std::uint32_t* codes) const {
  if (stamp_ == 0) stamp_ = new_stamp();
  Column column = view();
  column.encoding = Encoding::dictionary;
  column.dictionary_size = static_cast<std::uint32_t>(size_);
  column.codes = codes;
  column.stamp = stamp_;
  return column;
}

}  // namespace fanin::io
