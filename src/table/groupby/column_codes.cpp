#include "table/groupby/column_codes.hpp"

#include <algorithm>

#include "fanin/detail/base/hash.hpp"

namespace fanin::table {

bool IntegerCodes::code(const io::Column& column, std::span<Code> codes) {
  const auto all_inside = [numbers = column.numbers, out = codes.data(), rows = codes.size(), this] {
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
  const auto [least, most] =
      std::ranges::minmax(std::span(column.numbers, codes.size()), {}, &io::Number::integer);
  const io::Int128 old_first = first_ ? static_cast<std::int64_t>(*first_) : least.integer;
  const io::Int128 first = std::min<io::Int128>(old_first, least.integer);
  const io::Int128 size = std::max(old_first + (1 << bits_), io::Int128{most.integer} + 1) - first;
  if (size > 1 << most_code_bits) return false;
  while (size > 1 << bits_) ++bits_;
  first_ = static_cast<std::uint64_t>(std::max<io::Int128>(first - ((1 << bits_) - size) / 2, INT64_MIN));
  return all_inside();
}

std::optional<Code> WordCodes::find_or_add(std::uint64_t word, std::size_t size) {
  // A longer list would cost as much as the hash map of whole keys.
  constexpr std::size_t most_words = 4096;
  std::size_t at = home(word);
  for (; slots_[at] != 0; at = (at + 1) % (1 << slot_bits)) {
    if (words_[slots_[at]] == word && sizes_[slots_[at]] == size) return slots_[at] - 1;
  }
  if ((size > sizeof word && size != float_mark) || words_.size() > most_words) return std::nullopt;
  slots_[at] = static_cast<Slot>(words_.size());
  words_.push_back(word);
  sizes_.push_back(size);
  return slots_[at] - 1;
}

template <class WordAt, class SizeAt>
bool WordCodes::code(WordAt word_at, SizeAt size_at, std::span<Code> codes) {
  const std::size_t rows = codes.size();
  for (std::size_t row = 0; row < rows; ++row) {
    const Slot* slots = slots_.data();
    const std::uint64_t* words = words_.data();
    const std::size_t* sizes = sizes_.data();
#pragma GCC unroll 4
    for (; row < rows; ++row) {
      const std::uint64_t word = word_at(row);
      const std::size_t slot = slots[home(word)];
      if (words[slot] != word || sizes[slot] != size_at(row)) break;
      codes[row] = static_cast<Code>(slot - 1);
    }
    if (row == rows) break;
    const std::optional<Code> code = find_or_add(word_at(row), size_at(row));
    if (!code) return false;
    codes[row] = *code;
  }
  return true;
}

bool WordCodes::code(const io::Column& column, std::span<Code> codes) {
  if (column.all(io::Kind::real)) {
    return code(
        [numbers = column.numbers](std::size_t row) { return detail::load<std::uint64_t>(numbers + row); },
        [](std::size_t /*row*/) { return float_mark; }, codes);
  }
  const std::string_view* texts = column.texts;
  const auto word_at = [texts](std::size_t row) {
    // A longer text gives some word, and is told by its size.
    return detail::ShortBytes::load_padded(texts[row].data(), texts[row].size() % 16).low;
  };
  return code(
      word_at, [texts](std::size_t row) { return texts[row].size(); }, codes);
}

}  // namespace fanin::table
