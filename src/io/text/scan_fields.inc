// Part of scan.cpp, compiled once for each instruction set: text to bit masks, and masks to positions.

#include "io/bit_positions.inc"

/// One bit for each byte of a block.
using Bits = std::uint64_t;
constexpr std::size_t block_bytes = 64;

constexpr hn::CappedTag<std::uint8_t, block_bytes> byte_tag;
using ByteVector = hn::Vec<decltype(byte_tag)>;
using ByteMask = hn::Mask<decltype(byte_tag)>;

HWY_INLINE ByteMask equal(ByteVector bytes, char wanted) {
  return hn::Eq(bytes, hn::Set(byte_tag, static_cast<std::uint8_t>(wanted)));
}

/// The bytes of a block that pass `test`, which takes a vector of them and gives a mask.
template <class Test>
HWY_INLINE Bits bytes_where(const char* block, Test test) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(block);
  Bits bits = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < block_bytes; i += hn::Lanes(byte_tag)) {
    Bits part = 0;
    hn::StoreMaskBits(byte_tag, test(hn::LoadU(byte_tag, bytes + i)), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

HWY_INLINE Bits bytes_equal(const char* block, char wanted) {
  return bytes_where(block, [wanted](ByteVector bytes) HWY_ATTR { return equal(bytes, wanted); });
}

/// Marks the bytes that follow marked ones, across blocks.
struct Follower {
  Bits carry = 0;
  HWY_INLINE Bits operator()(Bits bits) { return bits << 1 | std::exchange(carry, bits >> 63); }
};

template <int Usual>
HWY_NOINLINE std::uint16_t* list_blocks(const Bits* blocks, std::size_t count, std::uint16_t* out) {
  for (std::size_t block = 0; block < count; ++block)
    out = append_positions<Usual>(out, blocks[block], block * block_bytes);
  return out;
}

/// Lists the marked bytes of a text, with the loop that is fastest for as many marks as its first blocks
/// have. It is not merged with the loop that finds the marks, since the dependency chain would get too long.
void list_positions(const Bits* blocks, std::size_t text_size, Positions& positions) {
  const std::size_t count = (text_size + block_bytes - 1) / block_bytes;
  const std::size_t sampled = std::min<std::size_t>(count, 32);
  std::size_t above_two = 0;
  std::size_t above_four = 0;
  for (const Bits bits : std::span(blocks, sampled)) {
    above_two += hwy::PopCount(bits) > 2 ? 1 : 0;
    above_four += hwy::PopCount(bits) > 4 ? 1 : 0;
  }
  const auto list = 8 * above_two <= sampled    ? list_blocks<2>
                    : 8 * above_four <= sampled ? list_blocks<4>
                                                : list_blocks<many_positions>;
  std::uint16_t* end = list(blocks, count, positions.at.data());
  while (end != positions.at.data() && end[-1] >= text_size) --end;
  positions.count = end - positions.at.data();
  *end = UINT16_MAX;
}

/// What a scan takes notice of. Each costs more than the one before.
enum class Grammar {
  plain,   ///< Separators and line ends. It tells whether there are quotes, but takes them as text.
  quoted,  ///< Quotes too.
  any,     ///< Comments and runs of blanks too.
};

/// Marks the kinds of bytes, whether or not they are inside quotes.
template <Grammar Known>
HWY_NOINLINE void mark_bytes(std::string_view text, const Dialect dialect, FieldIndex& index) {
  FieldIndex::Marks& marks = index.marks;
  const Bits quoting = Known != Grammar::quoted && dialect.quoting == Quoting::none ? 0 : ~Bits{0};
  Bits in_quotes = 0;
  ByteMask any_quote = hn::FirstN(byte_tag, 0);
  ByteMask any_space = any_quote;
  std::size_t at = FieldIndex::Marks::first;
  for (const char* block = text.data(); block < text.data() + text.size(); block += block_bytes, ++at) {
    const Bits line_ends = bytes_where(block, [&](ByteVector bytes) HWY_ATTR {
      any_quote = hn::Or(any_quote, equal(bytes, '"'));
      if (Known == Grammar::plain) any_space = hn::Or(any_space, equal(bytes, ' '));
      return hn::Or(equal(bytes, '\n'), equal(bytes, '\r'));
    });
    const Bits tabs = Known == Grammar::any && dialect.blanks() ? bytes_equal(block, '\t') : 0;
    const Bits separators = bytes_equal(block, dialect.delimiter) | tabs;
    Bits hashes = Known == Grammar::any && dialect.comments ? bytes_equal(block, '#') : 0;
    if (Known == Grammar::any && !dialect.comment.empty()) hashes |= bytes_equal(block, dialect.comment[0]);
    const Bits quotes = Known == Grammar::plain ? 0 : bytes_equal(block, '"') & quoting;
    const Bits spaces = Known == Grammar::plain ? 0 : bytes_equal(block, ' ');
    marks.line_ends[at] = line_ends;
    marks.separators[at] = separators;
    if constexpr (Known == Grammar::any) marks.hashes[at] = hashes;
    if constexpr (Known != Grammar::plain) {
      marks.quotes[at] = quotes;
      marks.spaces[at] = spaces;
      marks.in_quotes[at] = in_quotes;
      in_quotes ^= -(hwy::PopCount(quotes) & 1);
    }
  }
  for (auto* kind :
       {&marks.line_ends, &marks.separators, &marks.hashes, &marks.quotes, &marks.spaces, &marks.in_quotes}) {
    store_words(&(*kind)[at], Words{});
    (*kind)[FieldIndex::Marks::first - 1] = 0;
  }
  marks.line_ends[FieldIndex::Marks::first - 1] = ~Bits{0};
  index.has_quotes = quoting != 0 && !hn::AllFalse(byte_tag, any_quote);
  index.has_padding = !hn::AllFalse(byte_tag, any_space);
}

HWY_INLINE bool any_set(Words words) { return or_of_lanes(words) != 0; }

/// Finds rows and fields among the marked bytes, a block in each lane. Returns whether any byte is irregular.
template <Grammar Known>
HWY_NOINLINE bool mark_fields(std::size_t blocks, const Dialect dialect, FieldIndex& index) {
  FieldIndex::Marks& marks = index.marks;
  const bool blanks = Known == Grammar::any && dialect.blanks();
  const Bits within_line = dialect.quoting == Quoting::within_line ? ~Bits{0} : 0;
  Words any_irregular{};
  Words any_doubled{};
  Words any_padding{};
  for (std::size_t block = 0; block < blocks; block += word_lanes) {
    const std::size_t at = FieldIndex::Marks::first + block;
    const Words quotes = Known == Grammar::plain ? Words{} : load_words(marks.quotes[at]);
    const Words in_quotes = Known == Grammar::plain ? Words{} : load_words(marks.in_quotes[at]);
    Words quoted = quotes;  // From each opening quote up to its closing one.
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2) quoted ^= quoted << shift;
    quoted ^= in_quotes;

    // The bytes that follow one of a kind that is outside quotes.
    const auto following = [&](const FieldIndex::Marks::Array& kind) HWY_ATTR {
      return (load_words(kind[at]) & ~quoted) << 1 | (load_words(kind[at - 1]) & ~in_quotes) >> 63;
    };
    const Words line_ends = load_words(marks.line_ends[at]) & ~quoted;
    const Words gaps = line_ends | (load_words(marks.separators[at]) & ~quoted);
    const Words follows_line_end = following(marks.line_ends);
    const Words follows_gap = follows_line_end | following(marks.separators);
    store_words(&marks.row_starts[block], follows_line_end & ~line_ends);
    store_words(&marks.field_ends[block], gaps & ~(blanks ? follows_gap : line_ends & follows_line_end));
    if constexpr (Known != Grammar::plain) {
      const Words follows_closing = following(marks.quotes);
      Words irregular =
          (quotes & quoted & ~(follows_gap | follows_closing)) | (follows_closing & ~(gaps | quotes));
      irregular |= load_words(marks.line_ends[at]) & quoted & within_line;
      if (Known == Grammar::any) irregular |= load_words(marks.hashes[at]) & ~quoted;
      store_words(&marks.irregular[block], irregular);
      store_words(&marks.doubled[block], quotes & follows_closing);
      any_irregular |= irregular;
      any_doubled |= quotes & follows_closing;
      any_padding |= (load_words(marks.spaces[at]) & follows_gap) | (following(marks.spaces) & gaps);
    }
  }
  index.has_doubled = any_set(any_doubled);
  if (Known != Grammar::plain) index.has_padding = blanks || any_set(any_padding);
  return any_set(any_irregular);
}

template <Grammar Known>
void scan_fields(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  FieldIndex::Marks& marks = index.marks;
  const std::size_t blocks = (text.size() + block_bytes - 1) / block_bytes;
  mark_bytes<Known>(text, dialect, index);
  if (Known == Grammar::plain && index.has_quotes) return;

  std::size_t size = text.size();
  if (mark_fields<Known>(blocks, dialect, index)) {
    std::size_t block = 0;
    while (marks.irregular[block] == 0) ++block;
    size = std::min(size, block * block_bytes + std::countr_zero(marks.irregular[block]) + 1);
  }
  list_positions(marks.row_starts.data(), size, index.row_starts);
  list_positions(marks.field_ends.data(), size, index.field_ends);
  if (!index.has_doubled) return;
  for (std::size_t block = 0, count = 0; block < blocks; ++block) {
    marks.doubled_before[block] = count;
    count += hwy::PopCount(marks.doubled[block]);
  }
}

void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  if (dialect.comments || !dialect.comment.empty() || dialect.blanks())
    return scan_fields<Grammar::any>(text, dialect, index);
  // Text that follows text without quotes seldom has any.
  if (!index.has_quotes || dialect.quoting == Quoting::none)
    scan_fields<Grammar::plain>(text, dialect, index);
  if (index.has_quotes) scan_fields<Grammar::quoted>(text, dialect, index);
}

void find_escaped(const char* text, const FieldIndex& index, std::span<const std::string_view> cells,
                  Positions& escaped) {
  const auto doubled_before = [&](const char* byte) HWY_ATTR {
    const auto position = static_cast<std::size_t>(byte - text);
    const std::size_t block = position / block_bytes;
    return index.marks.doubled_before[block] +
           hwy::PopCount(index.marks.doubled[block] & ~(~Bits{0} << position % block_bytes));
  };
  std::size_t count = 0;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const char* start = cells[row].data();
    const bool has_doubled = doubled_before(start) != doubled_before(start + cells[row].size());
    escaped.at[count] = static_cast<std::uint16_t>(row);
    count += static_cast<std::size_t>(has_doubled);
  }
  escaped.count = count;
}

HWY_INLINE Bits line_end_bits(const char* block, Follower& after_return) {
  const Bits returns = bytes_equal(block, '\r');
  return returns | (bytes_equal(block, '\n') & ~after_return(returns));
}

void find_line_ends(std::string_view text, Positions& ends) {
  std::array<Bits, scan_limit / block_bytes> blocks;
  Follower after_return;
  for (std::size_t base = 0; base < text.size(); base += block_bytes) {
    blocks[base / block_bytes] = line_end_bits(text.data() + base, after_return);
  }
  list_positions(blocks.data(), text.size(), ends);
}

std::uint64_t count_line_ends(std::string_view text, char before) {
  Follower after_return{before == '\r' ? 1U : 0U};
  std::uint64_t count = 0;
  for (; text.size() >= block_bytes; text.remove_prefix(block_bytes)) {
    count += hwy::PopCount(line_end_bits(text.data(), after_return));
  }
  std::array<char, block_bytes> tail{};
  text.copy(tail.data(), text.size());
  return count + hwy::PopCount(line_end_bits(tail.data(), after_return));
}
