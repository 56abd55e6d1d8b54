// Part of scan.cpp, compiled once for each instruction set: numbers, one cell in each lane of a vector.
// The work is split into short loops, because the processor overlaps long chains of instructions poorly.

using Integers [[gnu::vector_size(8 * word_lanes)]] = std::int64_t;
using Reals [[gnu::vector_size(8 * word_lanes)]] = double;
using KindBytes [[gnu::vector_size(word_lanes)]] = std::uint8_t;

constexpr std::uint64_t each_byte(unsigned value) { return 0x0101010101010101U * (value & 0xFF); }

/// Turns comparisons into lanes of all ones. Those are kept in a register: GCC would make them anew in a
/// loop, with an instruction that waits for the loop's previous turn.
struct LaneMasks {
  HWY_INLINE LaneMasks() {
    std::uint64_t opaque = UINT64_MAX;
    asm("" : "+r"(opaque));
    ones = Words{} + opaque;
  }
  HWY_INLINE Words operator()(Integers comparison) const { return comparison ? ones : Words{}; }
  Words ones;
};

HWY_INLINE Words choose(Words mask, Words yes, Words no) { return (yes & mask) | (no & ~mask); }
HWY_INLINE Words in_all_lanes(Kind kind) { return Words{} + static_cast<std::uint64_t>(kind); }
HWY_INLINE Reals to_reals(Words words) {
  return __builtin_convertvector(reinterpret_cast<Integers>(words), Reals);
}

/// The number whose digits are the bytes, the most significant first in memory.
HWY_INLINE Words eight_digits(Words digits) {
  digits = ((digits * (10 * 0x100 + 1)) >> 8) & 0x00FF00FF00FF00FF;
  digits = ((digits * (100 * 0x10000 + 1)) >> 16) & 0x0000FFFF0000FFFF;
  return (digits * (10000 * 0x100000000 + 1)) >> 32;
}

/// A batch of cells on its way to numbers.
struct CellWords {
  /// The spare lanes keep the arrays from sharing cache sets.
  using Array = std::array<std::uint64_t, batch_rows + 24>;
  /// First a cell's size times 256 plus its first byte; then the number of its decimals, `point_mark` and
  /// `minus_mark`.
  Array facts;
  /// Its last eight bytes, the eight before them, and so on. Then the same for its digits.
  std::array<Array, 3> words;
};
constexpr std::uint64_t point_mark = 1 << 8;
constexpr std::uint64_t minus_mark = std::uint64_t{1} << 63;

HWY_INLINE std::uint64_t facts_of(std::string_view cell) {
  return cell.size() << 8 | detail::load<std::uint8_t>(cell.data());
}
HWY_INLINE std::uint64_t word_of(std::string_view cell, std::size_t from_end) {
  return detail::load<std::uint64_t>(cell.data() + cell.size() - 8 * (from_end + 1));
}

/// Leaves bare digits in the first `Count` words of `cells`, and sets the kinds. A cell that does not fit is
/// text, as is one with a point unless `Points`.
template <std::size_t Count, bool Points>
HWY_NOINLINE void extract_digits(CellWords& cells, std::size_t rows, char decimal_point,
                                 ColumnBuffer& column) {
  const std::uint64_t points = each_byte(decimal_point ^ '0');
  const LaneMasks lanes_where;
  Words present{};
  for (std::size_t row = 0; row < rows; row += word_lanes) {
    const Words given = load_words(cells.facts[row]);
    const Words negative = lanes_where((given & 0xFF) == '-');
    const auto size =
        reinterpret_cast<Integers>((given >> 8) + (negative | lanes_where((given & 0xFF) == '+')));
    Words faults = lanes_where(size > std::int64_t{8 * Count});
    Words facts = negative & minus_mark;
    Words has_point{};
    Words lower{};
#pragma GCC unroll 3
    for (std::size_t word = 0; word < Count; ++word) {
      Integers outside = 8 * static_cast<std::int64_t>(word + 1) - size;
      outside = outside < 0 ? 0 : outside;
      const auto half_shift = reinterpret_cast<Words>(outside > 8 ? 8 : outside) << 2;
      Words digits = (load_words(cells.words[word][row]) ^ each_byte('0')) &
                     (lanes_where.ones << half_shift << half_shift);
      // 1 in each byte that is no digit. A byte that is not ASCII may mark the next too.
      const Words marks = (((digits + each_byte(0x76)) | digits) >> 7) & each_byte(1);
      if constexpr (Points) {
        const Words marked = (marks << 8) - marks;
        const Words here = lanes_where(marks != 0);
        faults |= ((digits ^ points) & marked) | (marks & (marks - 1)) | (here & has_point);
        facts |= here & (((marks * 0x0706050403020100) >> 56) + (8 * word + point_mark));
        // The digits before the point move up into its place.
        const Words moved = digits & (has_point | (here & (marks - 1)));
        digits = ((digits & ~marked) ^ moved) | moved << 8;
        has_point |= here;
        if (word > 0) store_words(&cells.words[word - 1][row], lower | moved >> 56);
      } else {
        faults |= marks;
      }
      store_words(&cells.words[word][row], lower = digits);
    }
    faults |= lanes_where(reinterpret_cast<Words>(size) + has_point == 0);
    store_words(&cells.facts[row], facts);

    Words kind = choose(has_point, in_all_lanes(Kind::real), in_all_lanes(Kind::integer));
    kind = choose(lanes_where(faults != 0), in_all_lanes(Kind::text), kind);
    kind = choose(lanes_where(given >> 8 == 0), in_all_lanes(Kind::missing), kind);
    present |= (Words{} + 1) << kind;
    const auto kinds = __builtin_convertvector(kind, KindBytes);
    std::memcpy(&column.kinds[row], &kinds, sizeof kinds);
  }
  column.present = 0;
  for (std::size_t lane = 0; lane < word_lanes; ++lane)
    column.present |= static_cast<unsigned>(present[lane]);
}

/// The value of up to 16 digits.
template <std::size_t Count>
HWY_INLINE Words last_digits(const CellWords& cells, std::size_t row) {
  const Words last = eight_digits(load_words(cells.words[0][row]));
  return Count == 1 ? last : last + eight_digits(load_words(cells.words[1][row])) * 100'000'000;
}

template <std::size_t Count, bool Points>
HWY_NOINLINE void convert_short(CellWords& cells, std::size_t rows, char decimal_point,
                                ColumnBuffer& column) {
  extract_digits<Count, Points>(cells, rows, decimal_point, column);
  for (std::size_t row = 0; row < rows; row += word_lanes) {
    const Words facts = load_words(cells.facts[row]);
    const Words whole = last_digits<Count>(cells, row);
    Words number = (facts & minus_mark) != 0 ? -whole : whole;
    if constexpr (Points) {
      // With a point there are at most 15 digits, so both sides of the division are exact.
      const auto factor = [&](unsigned decimals, double power)
                              HWY_ATTR { return (facts & decimals) != 0 ? Reals{} + power : Reals{} + 1; };
      const Reals scale = (factor(1, 1e1) * factor(2, 1e2)) * (factor(4, 1e4) * factor(8, 1e8));
      const Words real = reinterpret_cast<Words>(to_reals(whole) / scale) | (facts & minus_mark);
      number = (facts & point_mark) != 0 ? real : number;
    }
    store_words(&column.numbers[row], number);
  }
}

template <bool Points>
void parse_short(CellWords& cells, std::size_t rows, char decimal_point, ColumnBuffer& column) {
  std::uint64_t size_bits = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view cell = column.texts[row];
    cells.facts[row] = facts_of(cell);
    cells.words[0][row] = word_of(cell, 0);
    size_bits |= cell.size() + 7;
  }
  if (size_bits < 16) return convert_short<1, Points>(cells, rows, decimal_point, column);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) cells.words[1][row] = word_of(column.texts[row], 1);
  convert_short<2, Points>(cells, rows, decimal_point, column);
}

/// Takes an exponent such as e+05 or D-12 off a cell's end. Returns `no_exponent` if there is none.
constexpr int no_exponent = 100;
HWY_INLINE int take_exponent(std::string_view& cell) {
  const char* tail = cell.data() + cell.size() - 4;
  if ((tail[0] | 0x21) != 'e' || cell.size() <= 4) return no_exponent;
  // The plus and the minus lie on either side of the comma.
  const int sign = ',' - tail[1];
  if (sign * sign != 1 || !is_digit(tail[2]) || !is_digit(tail[3])) return no_exponent;
  cell.remove_suffix(4);
  return sign * (10 * (tail[2] - '0') + tail[3] - '0');
}

void parse_long(CellWords& cells, std::size_t rows, char decimal_point, ColumnBuffer& column) {
  std::array<std::int8_t, batch_rows> exponents;
  for (std::size_t row = 0; row < rows; ++row) {
    std::string_view cell = column.texts[row];
    exponents[row] = static_cast<std::int8_t>(take_exponent(cell));
    cells.facts[row] = facts_of(cell);
#pragma GCC unroll 3
    for (std::size_t word = 0; word < 3; ++word) cells.words[word][row] = word_of(cell, word);
  }
  extract_digits<3, true>(cells, rows, decimal_point, column);

  constexpr std::uint64_t too_many_digits = 10'000'000'000'000'000'000U;
  for (std::size_t row = 0; row < rows; row += word_lanes) {
    const Words first = eight_digits(load_words(cells.words[2][row]));
    const Words whole = first * 10'000'000'000'000'000 + last_digits<2>(cells, row);
    store_words(&cells.words[0][row], first > 999 ? Words{} + too_many_digits : whole);
  }

  using Format = fast_float::binary_format<double>;
  unsigned present = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    Kind kind = column.kinds[row];
    const std::uint64_t whole = cells.words[0][row];
    const std::uint64_t facts = cells.facts[row];
    const bool has_exponent = exponents[row] != no_exponent;
    if (kind == Kind::integer && !has_exponent) {
      column.numbers[row].integer = static_cast<std::int64_t>((facts & minus_mark) != 0 ? -whole : whole);
      if (whole > INT64_MAX) kind = Kind::text;
    } else if (kind == Kind::integer || kind == Kind::real) {
      const int power = (has_exponent ? exponents[row] : 0) - static_cast<int>(facts & 0xFF);
      const auto rounded = fast_float::compute_float<Format>(power, whole);
      const auto exponent = static_cast<std::uint64_t>(rounded.power2) << Format::mantissa_explicit_bits();
      column.numbers[row].real = std::bit_cast<double>((facts & minus_mark) | exponent | rounded.mantissa);
      kind = whole == too_many_digits || rounded.power2 < 0 ? Kind::text : Kind::real;
    }
    column.kinds[row] = kind;
    present |= bit(kind);
  }
  column.present = present;
}

[[gnu::flatten]] void parse_plain_numbers(ColumnBuffer& column, std::size_t rows, char decimal_point,
                                          NumberForm form) {
  for (; rows % word_lanes != 0; ++rows) column.texts[rows] = column.texts[rows - 1];
  alignas(64) CellWords cells;
  switch (form) {
    case NumberForm::whole: return parse_short<false>(cells, rows, decimal_point, column);
    case NumberForm::decimal: return parse_short<true>(cells, rows, decimal_point, column);
    case NumberForm::scientific: return parse_long(cells, rows, decimal_point, column);
  }
}
