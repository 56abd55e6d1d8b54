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
  const auto packed =
      hn::CompressBits(hn::LoadU(bytes, offsets.data()), reinterpret_cast<std::uint8_t*>(&bits));
  const auto start = hn::Set(words, static_cast<std::uint16_t>(base));
  hn::StoreU(hn::Add(start, hn::PromoteTo(words, hn::LowerHalf(packed))), words, out);
  if (count > 32) {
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

/// Ends a list, without what the last block found past the text.
HWY_INLINE void finish(Positions& positions, const std::uint16_t* end, std::size_t text_size) {
  while (end != positions.at.data() && end[-1] >= text_size) --end;
  positions.count = end - positions.at.data();
  positions.at[positions.count] = UINT16_MAX;
}

/// Marks each opening quote and the bytes up to its closing one.
HWY_INLINE Bits between_quotes(Bits quotes, Bits& carry) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  quotes ^= carry;
  carry = -(quotes >> 63);
  return quotes;
}

/// The `Plain` form takes no notice of comments, and takes quotes as text, but tells whether there are any.
template <bool Plain>
HWY_NOINLINE void scan_fields(std::string_view text, const Dialect dialect, FieldIndex& index) {
  std::uint16_t* starts = index.row_starts.at.data();
  std::uint16_t* ends = index.field_ends.at.data();
  std::uint16_t* escaped = index.escaped.at.data();
  const Bits quoting = dialect.quoting == Quoting::none ? 0 : ~Bits{0};
  Follower after_line_end{1};
  Follower after_gap{1};
  Follower after_closing;
  Bits in_quotes = 0;
  Bits any_quote = 0;
  Bits any_space = 0;
  std::size_t size = text.size();

  for (std::size_t base = 0; base < size; base += block_bytes) {
    const char* block = text.data() + base;
    Bits line_ends = bytes_equal(block, '\n') | bytes_equal(block, '\r');
    Bits separators = bytes_equal(block, dialect.delimiter);
    Bits spaces = bytes_equal(block, ' ');
    const Bits quotes = bytes_equal(block, '"') & quoting;
    any_quote |= quotes;

    Bits doubled = 0;
    Bits follows_gap = 0;
    if constexpr (!Plain) {
      if (dialect.blanks()) separators |= bytes_equal(block, '\t');
      const Bits quoted = between_quotes(quotes, in_quotes);
      Bits irregular = dialect.quoting == Quoting::within_line ? line_ends & quoted : 0;
      line_ends &= ~quoted;
      separators &= ~quoted;
      spaces &= ~quoted;
      const Bits gaps = line_ends | separators;
      follows_gap = after_gap(gaps);
      const Bits follows_closing = after_closing(quotes & ~quoted);
      doubled = quotes & follows_closing;
      irregular |=
          (quotes & quoted & ~(follows_gap | follows_closing)) | (follows_closing & ~(gaps | quotes));
      if (dialect.comments) irregular |= bytes_equal(block, '#') & ~quoted & (follows_gap | spaces << 1 | 1);
      if (irregular != 0) size = std::min(size, base + std::countr_zero(irregular) + 1);
    }
    any_space |= spaces;

    const Bits follows_line_end = after_line_end(line_ends);
    const Bits field_ends = !Plain && dialect.blanks() ? (line_ends | separators) & ~follows_gap
                                                       : separators | (line_ends & ~follows_line_end);
    for (; doubled != 0; doubled &= doubled - 1) {
      const Bits earlier = field_ends & (doubled ^ (doubled - 1));
      *escaped++ = static_cast<std::uint16_t>(ends - index.field_ends.at.data() + hwy::PopCount(earlier));
    }
    starts = append_positions<2>(starts, follows_line_end & ~line_ends, base);
    ends = append_positions<8>(ends, field_ends, base);
  }

  finish(index.row_starts, starts, size);
  finish(index.field_ends, ends, size);
  index.escaped.count = std::unique(index.escaped.at.data(), escaped) - index.escaped.at.data();
  index.has_quotes = any_quote != 0;
  index.has_padding = any_space != 0 || dialect.blanks();
}

void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  // Text that follows text without quotes seldom has any.
  if (!index.has_quotes && !dialect.comments && !dialect.blanks()) {
    scan_fields<true>(text, dialect, index);
    if (!index.has_quotes) return;
  }
  scan_fields<false>(text, dialect, index);
}

HWY_INLINE Bits line_end_bits(const char* block, Follower& after_return) {
  const Bits returns = bytes_equal(block, '\r');
  return returns | (bytes_equal(block, '\n') & ~after_return(returns));
}

void find_line_ends(std::string_view text, Positions& ends) {
  std::uint16_t* out = ends.at.data();
  Follower after_return;
  for (std::size_t base = 0; base < text.size(); base += block_bytes) {
    out = append_positions<4>(out, line_end_bits(text.data() + base, after_return), base);
  }
  finish(ends, out, text.size());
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
