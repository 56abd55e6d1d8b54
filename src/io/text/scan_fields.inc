// Part of scan.cpp, compiled once for each instruction set: text to bit masks, and masks to positions.

namespace hn = hwy::HWY_NAMESPACE;

/// One bit for each byte of a block.
using Bits = std::uint64_t;
constexpr std::size_t block_bytes = 64;

HWY_INLINE Bits bytes_equal(const char* block, char wanted) {
  const hn::CappedTag<std::uint8_t, block_bytes> tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(block);
  Bits bits = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < block_bytes; i += hn::Lanes(tag)) {
    Bits part = 0;
    const auto equal = hn::Eq(hn::LoadU(tag, bytes + i), hn::Set(tag, static_cast<std::uint8_t>(wanted)));
    hn::StoreMaskBits(tag, equal, reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

/// Marks the bytes that follow marked ones, across blocks.
struct Follower {
  Bits carry = 0;
  HWY_INLINE Bits operator()(Bits bits) { return bits << 1 | std::exchange(carry, bits >> 63); }
};

/// Appends the positions of `bits`, and returns the new end. It writes up to 64 entries, whatever their
/// number, so that a block with no more than `Usual` of them takes no unpredictable branch.
template <int Usual>
HWY_INLINE std::uint16_t* append_positions(std::uint16_t* out, Bits bits, std::size_t base) {
  const auto count = static_cast<int>(hwy::PopCount(bits));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  static constexpr auto offsets = [] {
    std::array<std::uint8_t, block_bytes> values{};
    for (std::size_t i = 0; i < block_bytes; ++i) values[i] = static_cast<std::uint8_t>(i);
    return values;
  }();
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::ScalableTag<std::uint16_t> words;
  // Highway's Compress zeroes the other lanes, and on AMD that form waits for its register's last value.
  auto packed = hn::LoadU(bytes, offsets.data());
  packed.raw = _mm512_mask_compress_epi8(packed.raw, bits, packed.raw);
  const auto start = hn::Set(words, static_cast<std::uint16_t>(base));
  hn::StoreU(hn::Add(start, hn::PromoteTo(words, hn::LowerHalf(packed))), words, out);
  if (HWY_UNLIKELY(count > 32)) {
    const auto upper = hn::UpperHalf(hn::Half<decltype(bytes)>(), packed);
    hn::StoreU(hn::Add(start, hn::PromoteTo(words, upper)), words, out + 32);
  }
#else
  int done = 0;
  do {
#pragma GCC unroll 16
    for (int i = 0; i < Usual; ++i, bits &= bits - 1) {
      out[done + i] = static_cast<std::uint16_t>(base + std::countr_zero(bits));
      asm("" : "+r"(bits));  // Packing the positions into a vector is slower than storing them.
    }
    done += Usual;
  } while (done < count);
#endif
  return out + count;
}

/// Lists the marked bytes of a text. This is a loop of its own because, after the work that finds the marks,
/// the chain of dependent instructions would be too long for the processor to overlap it with the next.
template <int Usual>
HWY_NOINLINE void list_positions(const Bits* blocks, std::size_t text_size, Positions& positions) {
  std::uint16_t* end = positions.at.data();
  for (std::size_t base = 0; base < text_size; base += block_bytes)
    end = append_positions<Usual>(end, *blocks++, base);
  while (end != positions.at.data() && end[-1] >= text_size) --end;
  positions.count = end - positions.at.data();
  *end = UINT16_MAX;
}

/// Marks each opening quote and the bytes up to its closing one.
HWY_INLINE Bits between_quotes(Bits quotes, Bits& carry) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<std::uint64_t> tag;
  quotes = hn::GetLane(hn::CLMulLower(hn::Set(tag, quotes), hn::Set(tag, ~Bits{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
#endif
  quotes ^= carry;
  carry = -(quotes >> 63);
  return quotes;
}

/// What a scan takes notice of. Each costs more than the one before.
enum class Grammar {
  plain,   ///< Separators and line ends. It tells whether there are quotes, but takes them as text.
  quoted,  ///< Quotes too.
  any,     ///< Comments and runs of blanks too.
};

template <Grammar Known>
HWY_NOINLINE void scan_fields(std::string_view text, const Dialect dialect, FieldIndex& index) {
  const bool blanks = Known == Grammar::any && dialect.blanks();
  const bool comments = Known == Grammar::any && dialect.comments;
  const Bits quoting = Known != Grammar::quoted && dialect.quoting == Quoting::none ? 0 : ~Bits{0};
  const Bits within_line = dialect.quoting == Quoting::within_line ? ~Bits{0} : 0;
  std::array<Bits, scan_limit / block_bytes> row_starts, field_ends;
  Follower after_line_end{1};
  Follower after_gap{1};
  Follower after_closing;
  Bits in_quotes = 0;
  Bits any_quote = 0;
  Bits any_space = 0;
  std::size_t doubled_count = 0;
  std::size_t size = text.size();

  for (std::size_t base = 0; base < size; base += block_bytes) {
    const char* block = text.data() + base;
    Bits line_ends = bytes_equal(block, '\n') | bytes_equal(block, '\r');
    Bits separators = bytes_equal(block, dialect.delimiter) | (blanks ? bytes_equal(block, '\t') : 0);
    Bits spaces = bytes_equal(block, ' ');
    const Bits hashes = comments ? bytes_equal(block, '#') : 0;
    const Bits quotes = bytes_equal(block, '"') & quoting;
    any_quote |= quotes;

    Bits follows_gap = 0;
    if constexpr (Known != Grammar::plain) {
      const Bits quoted = between_quotes(quotes, in_quotes);
      Bits irregular = line_ends & quoted & within_line;
      line_ends &= ~quoted;
      separators &= ~quoted;
      spaces &= ~quoted;
      const Bits gaps = line_ends | separators;
      const Bits follows_closing = after_closing(quotes & ~quoted);
      follows_gap = after_gap(gaps);
      irregular |=
          (quotes & quoted & ~(follows_gap | follows_closing)) | (follows_closing & ~(gaps | quotes));
      irregular |= hashes & ~quoted;
      if (HWY_UNLIKELY(irregular != 0)) size = std::min(size, base + std::countr_zero(irregular) + 1);

      const Bits doubled = quotes & follows_closing;
      index.doubled[base / block_bytes] = {doubled, doubled_count};
      doubled_count += hwy::PopCount(doubled);
    }
    any_space |= spaces;

    const Bits follows_line_end = after_line_end(line_ends);
    row_starts[base / block_bytes] = follows_line_end & ~line_ends;
    field_ends[base / block_bytes] =
        blanks ? (line_ends | separators) & ~follows_gap : separators | (line_ends & ~follows_line_end);
  }

  list_positions<2>(row_starts.data(), size, index.row_starts);
  list_positions<12>(field_ends.data(), size, index.field_ends);
  index.has_quotes = any_quote != 0;
  index.has_doubled = doubled_count != 0;
  index.has_padding = any_space != 0 || blanks;
}

void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  if (dialect.comments || dialect.blanks()) return scan_fields<Grammar::any>(text, dialect, index);
  // Text that follows text without quotes seldom has any.
  if (!index.has_quotes || dialect.quoting == Quoting::none)
    scan_fields<Grammar::plain>(text, dialect, index);
  if (index.has_quotes) scan_fields<Grammar::quoted>(text, dialect, index);
}

void find_escaped(const char* text, const FieldIndex& index, std::span<const std::string_view> cells,
                  Positions& escaped) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const std::size_t start = cells[cell].data() - text;
    const std::size_t end = start + cells[cell].size();
    const FieldIndex::Doubled& first = index.doubled[start / block_bytes];
    const FieldIndex::Doubled& last = index.doubled[end / block_bytes];
    escaped.at[count] = static_cast<std::uint16_t>(cell);
    count += static_cast<std::size_t>(
        first.before + hwy::PopCount(first.bits & ~(~Bits{0} << start % block_bytes)) !=
        last.before + hwy::PopCount(last.bits & ~(~Bits{0} << end % block_bytes)));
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
  list_positions<4>(blocks.data(), text.size(), ends);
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
