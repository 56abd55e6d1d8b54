#include "table/groupby/column_codes.hpp"

#include <algorithm>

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

std::size_t TextCodes::home(Text text, int bits) {
  return text.word * 0x9e3779b97f4a7c15 >> (64 - sparseness - bits);
}

TextCodes::Slot& TextCodes::probe(Text text) {
  std::size_t at = home(text, bits_);
  while (slots_[at] != 0 && texts_[slots_[at]] != text) at = (at + 1) & (slots_.size() - 1);
  return slots_[at];
}

std::optional<Code> TextCodes::find_or_add(Text text) {
  // A longer list would cost as much as the table of whole keys.
  constexpr std::size_t most_texts = 4096;
  if (text.size == 0) text.word = 0;
  if (const Slot known = probe(text)) return known - 1;
  if (text.size > sizeof text.word || texts_.size() > most_texts) return std::nullopt;
  const auto code = static_cast<Code>(texts_.size() - 1);
  texts_.push_back(text);
  const bool grows = code >> bits_ != 0;
  if (grows) slots_.assign(std::size_t{1} << (++bits_ + sparseness), 0);
  for (std::size_t i = grows ? 1 : code + 1; i < texts_.size(); ++i) probe(texts_[i]) = static_cast<Slot>(i);
  return code;
}

bool TextCodes::code(const io::Column& column, std::span<Code> codes) {
  // The shift drops what follows the text, unless it is empty.
  const auto text_at = [views = column.texts](std::size_t row) {
    return Text{detail::load<std::uint64_t>(views[row].data()) << (-8 * views[row].size() & 63),
                views[row].size()};
  };
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const Slot* slots = slots_.data();
    const Text* texts = texts_.data();
#pragma GCC unroll 2
    for (const int bits = bits_; row < codes.size(); ++row) {
      const Text text = text_at(row);
      const std::size_t slot = slots[home(text, bits)];
      if (texts[slot] != text) break;
      codes[row] = static_cast<Code>(slot - 1);
    }
    if (row == codes.size()) break;
    const std::optional<Code> code = find_or_add(text_at(row));
    if (!code) return false;
    codes[row] = *code;
  }
  return true;
}

}  // namespace fanin::table
