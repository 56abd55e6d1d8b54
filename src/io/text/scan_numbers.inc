// Part of scan.cpp, compiled once for each instruction set: short numbers, one cell in each lane of a vector.
// Highway has no 64-bit product or conversion for every target, so these are the compiler's own vectors.

constexpr std::size_t cell_lanes = std::clamp<std::size_t>(HWY_MAX_BYTES, 16, HWY_ARCH_X86 ? 64 : 16) / 8;
using Words [[gnu::vector_size(8 * cell_lanes)]] = std::uint64_t;
using Integers [[gnu::vector_size(8 * cell_lanes)]] = std::int64_t;
using Reals [[gnu::vector_size(8 * cell_lanes)]] = double;
using KindBytes [[gnu::vector_size(cell_lanes)]] = std::uint8_t;

constexpr std::uint64_t each_byte(unsigned value) { return 0x0101010101010101U * (value & 0xFF); }

/// All ones in the lanes where a comparison holds.
HWY_INLINE Words lanes_where(Integers comparison) { return reinterpret_cast<Words>(comparison); }
HWY_INLINE Words choose(Words mask, Words yes, Words no) { return (yes & mask) | (no & ~mask); }
HWY_INLINE Words in_all_lanes(std::uint64_t value) { return Words{} + value; }
HWY_INLINE Words in_all_lanes(Kind kind) { return in_all_lanes(static_cast<std::uint64_t>(kind)); }
HWY_INLINE Reals to_reals(Words words) {
  return __builtin_convertvector(reinterpret_cast<Integers>(words), Reals);
}

/// The number whose digits are the bytes, the most significant first in memory.
HWY_INLINE Words eight_digits(Words digits) {
  digits = ((digits * (10 * 0x100 + 1)) >> 8) & 0x00FF00FF00FF00FF;
  digits = ((digits * (100 * 0x10000 + 1)) >> 16) & 0x0000FFFF0000FFFF;
  return (digits * (10000 * 0x100000000 + 1)) >> 32;
}

/// Zeroes the bytes that are no digits, and returns 1 in their places. `faults` gets a bit unless they are
/// at most one decimal point.
HWY_INLINE Words take_point(Words& digits, std::uint64_t points, Words& faults) {
  const Words marks = (((digits + each_byte(0x76)) | digits) >> 7) & each_byte(1);
  const Words mask = (marks << 8) - marks;
  faults |= ((digits ^ points) & mask) | (marks & (marks - 1));
  digits &= ~mask;
  return marks;
}

/// A batch of cells: their first and second eight bytes, and their sizes.
struct CellWords {
  std::array<std::uint64_t, batch_rows> first, second, sizes;
};

/// Without `Long`, no cell has more than eight bytes.
template <bool Long>
HWY_INLINE void convert_cells(const CellWords& cells, std::size_t rows, char decimal_point,
                              ColumnBuffer& column) {
  const std::uint64_t points = each_byte(decimal_point ^ '0');
  Words present{};
  for (std::size_t row = 0; row < rows; row += cell_lanes) {
    Words first, second{}, size;
    std::memcpy(&first, &cells.first[row], sizeof first);
    std::memcpy(&size, &cells.sizes[row], sizeof size);
    if (Long) std::memcpy(&second, &cells.second[row], sizeof second);

    // A sign becomes a leading zero, and the cell moves to the end of the 16 bytes `high` and `low`.
    const Words negative = lanes_where((first & 0xFF) == '-');
    const Words has_sign = negative | lanes_where((first & 0xFF) == '+');
    first = (first ^ each_byte('0')) & ~(has_sign & 0xFF);
    const Words shift = -(size << 3) & 63;
    const Words two_words = Long ? lanes_where(size > 8) : Words{};
    Words high = (first << shift) & two_words;
    Words low =
        choose(two_words, (second ^ each_byte('0')) << shift | first >> 1 >> (63 - shift), first << shift);

    Words faults = Long ? lanes_where(size > 16) : Words{};
    const Words high_point = Long ? take_point(high, points, faults) : Words{};
    const Words low_point = take_point(low, points, faults);
    const Words in_high = lanes_where(high_point != 0);
    const Words in_low = lanes_where(low_point != 0);
    const Words has_point = in_high | in_low;
    faults |= (in_high & in_low) | lanes_where(size + has_sign + has_point == 0);

    // The digits before the point move up into its place.
    const Words high_moved = high & (in_low | (in_high & (high_point - 1)));
    const Words low_moved = low & in_low & (low_point - 1);
    high = (high ^ high_moved) | high_moved << 8;
    low = (low ^ low_moved) | low_moved << 8 | high_moved >> 56;

    // With a point there are at most 15 digits, so both sides of the division are exact.
    const Words whole = (Long ? eight_digits(high) * 100'000'000 : Words{}) + eight_digits(low);
    const Words scale =
        eight_digits(high_point | low_point) * choose(in_high, in_all_lanes(100'000'000), in_all_lanes(1));
    const auto real = reinterpret_cast<Words>(to_reals(whole) / to_reals(scale | (~has_point & 1)));
    const Words number = choose(has_point, real | negative << 63, (whole ^ negative) - negative);

    Words kind = choose(has_point, in_all_lanes(Kind::real), in_all_lanes(Kind::integer));
    kind = choose(lanes_where(faults != 0), in_all_lanes(Kind::text), kind);
    kind = choose(lanes_where(size == 0), in_all_lanes(Kind::missing), kind);
    present |= in_all_lanes(1) << kind;
    const auto kinds = __builtin_convertvector(kind, KindBytes);
    std::memcpy(&column.numbers[row], &number, sizeof number);
    std::memcpy(&column.kinds[row], &kinds, sizeof kinds);
  }
  column.present = 0;
  for (std::size_t lane = 0; lane < cell_lanes; ++lane)
    column.present |= static_cast<unsigned>(present[lane]);
}

void parse_plain_numbers(ColumnBuffer& column, std::size_t rows, char decimal_point) {
  for (; rows % cell_lanes != 0; ++rows) column.texts[rows] = column.texts[rows - 1];
  alignas(64) CellWords cells;
  std::uint64_t size_bits = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view cell = column.texts[row];
    cells.first[row] = detail::load<std::uint64_t>(cell.data());
    cells.second[row] = detail::load<std::uint64_t>(cell.data() + 8);
    cells.sizes[row] = cell.size();
    size_bits |= cell.size() + 7;
  }
  if (size_bits < 16) {
    convert_cells<false>(cells, rows, decimal_point, column);
  } else {
    convert_cells<true>(cells, rows, decimal_point, column);
  }
}
