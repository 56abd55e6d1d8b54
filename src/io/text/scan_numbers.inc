// Part of scan.cpp, compiled once for each instruction set: parsing numbers, one cell in each vector lane.
// The work is split into short loops, because the processor overlaps long dependency chains poorly.

/// The state of a batch of cells between the loops.
struct CellWords {
  /// The spare lanes keep the arrays from sharing cache sets.
  using Array = std::array<std::uint64_t, batch_rows + 24>;
  std::array<const char*, batch_rows + 24> starts;
  Array sizes;      ///< Without the exponent.
  Array exponents;  ///< Signed, or `no_exponent`. Only for `NumberForm::scientific`.
  Array signs;      ///< All ones for a minus.
  Array kinds;
  Array powers;  ///< The power of ten that scales the digits, as an index of `powers_of_ten`.
  /// Eight digits in each word, one in each byte. The cell's last digit is the last byte of the last word.
  std::array<Array, 3> digits;
};
constexpr std::uint64_t no_exponent = 1 << 10;

HWY_INLINE Words in_all_lanes(Kind kind) { return in_all_lanes(static_cast<std::uint64_t>(kind)); }

/// The bytes of one cell in each lane, in the order of memory.
template <std::size_t Count>
using CellBytes = std::array<Words, Count>;

/// Moves the first `bits` bits to the end, and fills the start with zeros.
template <std::size_t Count>
HWY_INLINE CellBytes<Count> align_right(const CellBytes<Count>& bytes, Words bits) {
  const Words shift = 64 * Count - bits;
  CellBytes<Count> aligned{};
#pragma GCC unroll 3
  for (std::size_t to = 0; to < Count; ++to) {
#pragma GCC unroll 3
    for (std::size_t from = 0; from <= to; ++from) {
      const std::uint64_t distance = 64 * (to - from);
      aligned[to] |= shift_left(bytes[from], shift - distance);
      if (from < to) aligned[to] |= shift_right(bytes[from], distance - shift);
    }
  }
  return aligned;
}

/// Takes the byte `point` out of right-aligned bytes, and returns the number of bits that followed it, or -8
/// if there is none. Of several points, at least one stays.
template <std::size_t Count>
HWY_INLINE Words remove_point(CellBytes<Count>& bytes, Words point) {
  Words distances{};  // Of the points from the end, in bits.
#pragma GCC unroll 3
  for (std::size_t word = 0; word < Count; ++word) {
    const std::uint64_t from_end = 0x08'10'18'20'28'30'38'40 + each_byte(64 * (Count - 1 - word));
    distances |= as_words(as_bytes(bytes[word]) == as_bytes(point)) & from_end;
  }
  const Words following = sum_of_bytes(distances) - 8;
#pragma GCC unroll 3
  for (std::size_t later = 0; later < Count; ++later) {
    const std::size_t word = Count - 1 - later;
    const Words moves =
        shift_right(~Words{}, later == 0 ? following : excess(following, in_all_lanes(64 * later)));
    bytes[word] = choose(moves, bytes[word] << 8 | (word > 0 ? bytes[word - 1] >> 56 : Words{}), bytes[word]);
  }
  return following;
}

/// Fills in all that follows `exponents`. A cell that lacks the form, or has more than `Count` words, is
/// text.
template <std::size_t Count, NumberForm Form>
HWY_NOINLINE void extract_digits(CellWords& cells, std::size_t rows, char decimal_point) {
  const Words point = in_all_lanes(each_byte(decimal_point ^ '0'));
  for (std::size_t row = 0; row < rows; row += word_lanes) {
    CellBytes<Count> bytes;
#pragma GCC unroll 3
    for (std::size_t word = 0; word < Count; ++word) {
      bytes[word] = gather_words([&](std::size_t lane) { return cells.starts[row + lane] + 8 * word; }) ^
                    each_byte('0');
    }
    const Words size = load_words(cells.sizes[row]);
    const Words first = bytes[0] & 0xFF;
    const Words minus = as_words(first == ('-' ^ '0'));
    const Words sign = Form == NumberForm::canonical ? minus : minus | as_words(first == ('+' ^ '0'));
    Words faults = as_words(as_integers(size) > std::int64_t{8 * Count});
    if constexpr (Form == NumberForm::canonical) {
      const Words first_digit = choose(sign, bytes[0] >> 8, first) & 0xFF;
      faults |= as_words(first_digit == 0) & (size - 1);
    }
    bytes[0] ^= first & sign;
    bytes = align_right(bytes, size << 3);

    Words digit_count = size + sign;
    Words kind = in_all_lanes(Kind::integer);
    if constexpr (Form >= NumberForm::decimal) {
      const Words decimal_bits = remove_point(bytes, point);
      Words real = as_words(as_integers(decimal_bits) > -1);
      digit_count += real;
      // The mask bounds the index even for a cell with several points.
      Words power = -least_power - (decimal_bits >> 3 & real & 31);
      if constexpr (Form == NumberForm::scientific) {
        const Words exponent = load_words(cells.exponents[row]);
        real |= as_words(exponent != no_exponent);
        power += exponent & as_words(exponent != no_exponent);
      }
      store_words(&cells.powers[row], power);
      kind = choose(real, in_all_lanes(Kind::real), kind);
    }
    Bytes greatest = as_bytes(bytes[0]);
#pragma GCC unroll 3
    for (std::size_t word = 0; word < Count; ++word) {
      greatest = as_bytes(bytes[word]) > greatest ? as_bytes(bytes[word]) : greatest;
      store_words(&cells.digits[word][row], bytes[word]);
    }
    faults |= as_words(greatest > 9) | as_words(digit_count == 0);
    kind = choose(as_words(faults == 0), kind, in_all_lanes(Kind::text));
    static_assert(static_cast<int>(Kind::missing) == 0);
    store_words(&cells.kinds[row], kind & ~as_words(size == 0));
    store_words(&cells.signs[row], minus);
  }
}

struct Rounded {
  Reals value;
  Words in_doubt;  ///< All ones where the value may not be the nearest double.
};

/// Rounds `whole` times a power of ten. The product of the factors' first 26 bits is exact, and the rest of
/// the product is 2^-24 of that at most, so the sum of the two is right to 2^-74. That settles the rounding
/// unless the product lies as near as that to the middle between two doubles.
HWY_INLINE Rounded scale(Words whole, const std::uint64_t* powers) {
  const Reals power_head =
      as_reals(gather_words([&](std::size_t i) { return &powers_of_ten[powers[i]].head; }));
  const Reals power_tail =
      as_reals(gather_words([&](std::size_t i) { return &powers_of_ten[powers[i]].tail; }));
  const Reals high = to_reals(whole >> 32, 0x1p32);
  const Reals low = to_reals(whole & UINT32_MAX);
  const Reals head = as_reals(as_words(high + low) & UINT64_MAX << (53 - head_bits));
  const Reals tail = (high - head) + low;

  const Reals exact = head * power_head;
  const Reals rest = head * power_tail + tail * (power_head + power_tail);
  const Reals error = exact * 0x1p-70;
  const Reals below = exact + (rest - error);
  return {below, as_words(below != exact + (rest + error))};
}

/// Turns the digits into numbers. A number that is too long, or too hard to round, becomes text.
template <std::size_t Count, NumberForm Form>
HWY_NOINLINE unsigned convert_digits(CellWords& cells, std::size_t rows, Number* numbers) {
  constexpr std::uint32_t eight_zeros = 100'000'000;
  Words present{};
  for (std::size_t row = 0; row < rows; row += word_lanes) {
    const auto group = [&](std::size_t from_end) HWY_ATTR {
      return eight_digits(load_words(cells.digits[Count - 1 - from_end][row]));
    };
    const Words minus = load_words(cells.signs[row]);
    Words kind = load_words(cells.kinds[row]);
    const Words is_real = Form >= NumberForm::decimal ? as_words(kind == in_all_lanes(Kind::real)) : Words{};
    Words faults{};
    Words whole = group(0);
    if constexpr (Count > 1) whole += times(group(1), eight_zeros);
    if constexpr (Count > 2) {
      constexpr std::uint32_t five_to_the_13th = 1'220'703'125;  // 10^16 is 125 times this, times 2^16.
      const Words first = group(2);
      whole += times(times(first, 125), five_to_the_13th) << 16;
      faults = as_words(as_integers(first) > 999) | (as_words(as_integers(whole) < 0) & ~is_real);
    }
    Words number = (whole ^ minus) - minus;
    if constexpr (Form == NumberForm::scientific || (Form == NumberForm::decimal && Count > 2)) {
      const Rounded real = scale(whole, &cells.powers[row]);
      faults |= real.in_doubt & is_real;
      number = choose(is_real, as_words(real.value) | minus << 63, number);
    } else if constexpr (Form == NumberForm::decimal) {
      // With a point there are at most 15 digits, so both sides of the division are exact.
      const Reals divisor = as_reals(gather_words(
          [&](std::size_t i) { return &exact_powers_of_ten[-least_power - cells.powers[row + i]]; }));
      number = choose(is_real, as_words(to_reals(whole) / divisor) | minus << 63, number);
    }
    store_words(&numbers[row], number);
    if constexpr (Form == NumberForm::scientific || Count > 2)
      store_words(&cells.kinds[row], kind = choose(faults, in_all_lanes(Kind::text), kind));
    present |= shift_left(in_all_lanes(1), kind);
  }
  return static_cast<unsigned>(or_of_lanes(present));
}

/// Takes an exponent such as e+05 or D-12 off a cell's end. Returns `no_exponent` if there is none.
HWY_INLINE std::uint64_t take_exponent(std::string_view& cell) {
  if (cell.size() <= 4) return no_exponent;
  const char* tail = cell.data() + cell.size() - 4;
  // In ASCII, the plus and the minus lie on either side of the comma.
  const int sign = ',' - tail[1];
  if ((tail[0] | 0x21) != 'e' || sign * sign != 1 || !is_digit(tail[2]) || !is_digit(tail[3]))
    return no_exponent;
  cell.remove_suffix(4);
  return std::int64_t{sign} * (10 * (tail[2] - '0') + tail[3] - '0');
}

template <std::size_t Count, NumberForm Form>
unsigned parse_words(CellWords& cells, std::size_t rows, char decimal_point, Number* numbers) {
  extract_digits<Count, Form>(cells, rows, decimal_point);
  return convert_digits<Count, Form>(cells, rows, numbers);
}

template <NumberForm Form>
void parse_form(std::span<const std::string_view> texts, char decimal_point, ColumnBuffer& column) {
  alignas(64) CellWords cells;
  const std::size_t rows = texts.size();
  std::uint64_t above_one_word = 0;  // The sign bit tells whether any cell is.
  std::uint64_t above_two_words = 0;
#pragma omp simd reduction(| : above_one_word, above_two_words)
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t size = texts[row].size();
    cells.starts[row] = texts[row].data();
    cells.sizes[row] = size;
    above_one_word |= 8 - size;
    above_two_words |= 16 - size;
  }
  for (std::size_t row = 0; Form == NumberForm::scientific && row < rows; ++row) {
    std::string_view cell = texts[row];
    cells.exponents[row] = take_exponent(cell);
    cells.sizes[row] = cell.size();
  }
  for (std::size_t row = rows; row % word_lanes != 0; ++row) {
    cells.starts[row] = cells.starts[0];
    cells.sizes[row] = cells.sizes[0];
    cells.exponents[row] = Form == NumberForm::scientific ? cells.exponents[0] : 0;
  }
  const auto parse = above_two_words >> 63 != 0  ? parse_words<3, Form>
                     : above_one_word >> 63 != 0 ? parse_words<2, Form>
                                                 : parse_words<1, Form>;
  column.present = parse(cells, rows, decimal_point, column.numbers.data());

  Kind* kinds = column.kinds.data();
  if (std::has_single_bit(column.present))
    return void(std::fill_n(kinds, rows, static_cast<Kind>(cells.kinds[0])));
#pragma omp simd
  for (std::size_t row = 0; row < rows; ++row) kinds[row] = static_cast<Kind>(cells.kinds[row]);
}

void parse_plain_numbers(std::span<const std::string_view> cells, char decimal_point, NumberForm form,
                         ColumnBuffer& column) {
  switch (form) {
    case NumberForm::canonical: return parse_form<NumberForm::canonical>(cells, decimal_point, column);
    case NumberForm::whole: return parse_form<NumberForm::whole>(cells, decimal_point, column);
    case NumberForm::decimal: return parse_form<NumberForm::decimal>(cells, decimal_point, column);
    case NumberForm::scientific: return parse_form<NumberForm::scientific>(cells, decimal_point, column);
  }
}
