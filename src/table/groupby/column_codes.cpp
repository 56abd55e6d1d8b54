#include "table/groupby/column_codes.hpp"

#include <algorithm>

#include "fanin/detail/base/hash.hpp"

namespace fanin::table {

bool IntegerCodes::code(const io::Column& column, std::span<Code> codes) {
  if (column.all(io::Kind::integer)) return code(column.numbers, codes);
  // A missing value is coded as one of the integers first, so that it does not widen the range.
  const std::size_t rows = codes.size();
  const std::size_t found = std::find(column.kinds, column.kinds + rows, io::Kind::integer) - column.kinds;
  const std::int64_t stand_in =
      found < rows ? column.numbers[found].integer : static_cast<std::int64_t>(first_.value_or(0));
  const auto mask_at = [kinds = column.kinds](std::size_t row) {
    return -static_cast<std::int64_t>(kinds[row] == io::Kind::missing);
  };
  std::array<io::Number, detail::batch_rows> numbers{};
  for (std::size_t row = 0; row < rows; ++row)
    numbers[row].integer = (column.numbers[row].integer & ~mask_at(row)) | (stand_in & mask_at(row));
  if (!code(numbers.data(), codes)) return false;
  has_missing_ = true;
  const Code missing = Code{1} << bits_;
  for (std::size_t row = 0; row < rows; ++row)
    codes[row] = (codes[row] & ~mask_at(row)) | (missing & mask_at(row));
  return true;
}

bool IntegerCodes::code(const io::Number* numbers, std::span<Code> codes) {
  const auto all_inside = [numbers, out = codes.data(), rows = codes.size(), this] {
    const std::uint64_t first = *first_;
    std::uint64_t used_bits = 0;
#pragma omp simd reduction(| : used_bits)
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint64_t distance = static_cast<std::uint64_t>(numbers[row].integer) - first;
      out[row] = static_cast<Code>(distance);
      used_bits |= distance;
    }
    return used_bits >> bits_ == 0;
  };
  if (first_ && all_inside()) return true;

  // The new range has the old one and the batch in its middle.
  const auto [least, most] = std::ranges::minmax(std::span(numbers, codes.size()), {}, &io::Number::integer);
  const io::Int128 old_first = first_ ? static_cast<std::int64_t>(*first_) : least.integer;
  const io::Int128 first = std::min<io::Int128>(old_first, least.integer);
  const io::Int128 size = std::max(old_first + (1 << bits_), io::Int128{most.integer} + 1) - first;
  if (size > 1 << most_code_bits) return false;
  while (size > 1 << bits_) ++bits_;
  first_ = static_cast<std::uint64_t>(std::max<io::Int128>(first - ((1 << bits_) - size) / 2, INT64_MIN));
  return all_inside();
}

bool WordCodes::code(const io::Column& column, std::span<Code> codes) {
  using Words = io::WordTable::Words;
  // The last byte has a text's size, so that a longer one matches no entry, or else marks a float.
  constexpr std::uint64_t float_tag = 0xff;
  static constexpr std::size_t long_text = Words::capacity + 1;
  if (column.all(io::Kind::real)) {
    const auto words_at = [numbers = column.numbers](std::size_t row) {
      return Words{detail::load<std::uint64_t>(numbers + row), 0}.tagged(float_tag);
    };
    return table_.code(
        words_at, [](Words /*words*/) { return true; }, codes);
  }
  const auto words_at = [texts = column.texts](std::size_t row) {
    const std::size_t size = std::min(texts[row].size(), long_text);
    return Words::load_padded(texts[row].data(), size % long_text).tagged(size);
  };
  return table_.code(
      words_at, [](Words words) { return words.high >> 56 != long_text; }, codes);
}

}  // namespace fanin::table
