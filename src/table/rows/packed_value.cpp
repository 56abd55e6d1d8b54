#include "table/rows/packed_value.hpp"

#include <cmath>

namespace fanin::table {
namespace {

PackedValue real_key(double number) {
  const bool whole = number >= -0x1p63 && number < 0x1p63 &&
                     static_cast<double>(static_cast<std::int64_t>(number)) == number;
  return whole ? PackedValue::of_integer(static_cast<std::int64_t>(number)) : PackedValue::of_real(number);
}

}  // namespace

PackedValue packed_at(const io::Column& column, std::size_t row, Equality equality) {
  if (equality == Equality::as_stored) {
    if (column.float32 && (column.kind(row) == io::Kind::real || column.kind(row) == io::Kind::missing))
      return PackedValue::of_float32(column.real(row));
    equality = Equality::none;
  }
  switch (column.kind(row)) {
    case io::Kind::integer: return PackedValue::of_integer(column.numbers[row].integer);
    case io::Kind::real:
      return equality == Equality::none ? PackedValue::of_real(column.numbers[row].real)
                                        : real_key(column.numbers[row].real);
    case io::Kind::text: return PackedValue::of_text(column.texts[row]);
    case io::Kind::wide: {
      const auto wide = PackedValue::far(PackedValue::far_wide, column.wides + row, sizeof(io::Int128));
      return equality == Equality::by_value ? wide.by_value() : wide;
    }
    default: return equality == Equality::none ? PackedValue::of_missing() : PackedValue{{0, 0}};
  }
}

void PackedRows::set_column(std::size_t index, const io::Column& column, std::size_t rows,
                            Equality equality) {
  const auto fill = [out = packed_.data() + index, width = width_, rows](auto make) {
    for (std::size_t row = 0; row < rows; ++row) out[row * width] = make(row);
  };
  if (column.all(io::Kind::text)) {
    fill([texts = column.texts](std::size_t row) { return PackedValue::of_text(texts[row]); });
  } else if (column.all(io::Kind::integer)) {
    fill([numbers = column.numbers](std::size_t row) {
      return PackedValue::of_integer(numbers[row].integer);
    });
  } else if (column.all(io::Kind::real) && equality == Equality::as_stored && column.float32) {
    fill([numbers = column.numbers](std::size_t row) { return PackedValue::of_float32(numbers[row].real); });
  } else if (column.all(io::Kind::real) && (equality == Equality::none || equality == Equality::as_stored)) {
    fill([numbers = column.numbers](std::size_t row) { return PackedValue::of_real(numbers[row].real); });
  } else {
    fill([column, equality](std::size_t row) { return packed_at(column, row, equality); });
  }
}

std::size_t unpack_column(const PackedValue* values, std::size_t stride, std::size_t rows,
                          io::ColumnBuffer& column) {
  column.clear();
  unsigned present = 0;
  std::size_t float32_rows = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const PackedValue& value = values[row * stride];
    io::Kind kind = io::Kind::missing;
    if (value.type() == PackedValue::integer) {
      kind = io::Kind::integer;
      column.numbers[row].integer = value.as_integer();
    } else if (value.type() == PackedValue::real) {
      kind = io::Kind::real;
      column.numbers[row].real = std::bit_cast<double>(value.low);
    } else if (value.type() == PackedValue::text && value.near_size() > 0) {
      kind = io::Kind::text;
      column.texts[row] = {reinterpret_cast<const char*>(&value), value.near_size()};
    } else if (value.type() == PackedValue::float32) {
      const auto number = std::bit_cast<float>(static_cast<std::uint32_t>(value.low));
      kind = std::isnan(number) ? io::Kind::missing : io::Kind::real;
      column.numbers[row].real = number;
      ++float32_rows;
    } else if (value.type() == PackedValue::far_text) {
      kind = io::Kind::text;
      column.texts[row] = value.far_bytes();
    } else if (value.type() == PackedValue::far_wide) {
      kind = io::Kind::wide;
      column.set_whole(row, detail::load<io::Int128>(value.far_bytes().data()));
    }
    column.kinds[row] = kind;
    present |= bit(kind);
  }
  column.present = present;
  return float32_rows;
}

}  // namespace fanin::table
