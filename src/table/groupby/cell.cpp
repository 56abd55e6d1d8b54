#include "table/groupby/cell.hpp"

#include <cmath>

namespace fanin::table {
namespace {

Cell real_key(double number) {
  const bool whole = number >= -0x1p63 && number < 0x1p63 &&
                     static_cast<double>(static_cast<std::int64_t>(number)) == number;
  return whole ? Cell::of_integer(static_cast<std::int64_t>(number)) : Cell::of_real(number);
}

}  // namespace

Cell cell_at(const io::Column& column, std::size_t row, Equality equality) {
  switch (column.kind(row)) {
    case io::Kind::integer: return Cell::of_integer(column.numbers[row].integer);
    case io::Kind::real:
      return equality == Equality::none ? Cell::of_real(column.numbers[row].real)
                                        : real_key(column.numbers[row].real);
    case io::Kind::text: return Cell::of_text(column.texts[row]);
    case io::Kind::wide: {
      const auto near = static_cast<double>(column.wides[row]);
      if (equality == Equality::by_value && near < 0x1p127 &&
          static_cast<io::Int128>(near) == column.wides[row])
        return Cell::of_real(near);
      return Cell::far(Cell::far_wide, column.wides + row, sizeof(io::Int128));
    }
    default: return equality == Equality::none ? Cell::of_missing() : Cell{{0, 0}};
  }
}

void CellRows::set_column(std::size_t index, const io::Column& column, std::size_t rows, Equality equality) {
  const auto fill = [out = cells_.data() + index, width = width_, rows](auto make) {
    for (std::size_t row = 0; row < rows; ++row) out[row * width] = make(row);
  };
  if (column.all(io::Kind::text)) {
    fill([texts = column.texts](std::size_t row) { return Cell::of_text(texts[row]); });
  } else if (column.all(io::Kind::integer)) {
    fill([numbers = column.numbers](std::size_t row) { return Cell::of_integer(numbers[row].integer); });
  } else if (column.all(io::Kind::real) && equality == Equality::none) {
    fill([numbers = column.numbers](std::size_t row) { return Cell::of_real(numbers[row].real); });
  } else {
    fill([column, equality](std::size_t row) { return cell_at(column, row, equality); });
  }
}

void cells_to_column(const Cell* cells, std::size_t stride, std::size_t rows, io::ColumnBuffer& column) {
  column.clear();
  unsigned present = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const Cell& cell = cells[row * stride];
    io::Kind kind = io::Kind::missing;
    if (cell.type() == Cell::integer) {
      kind = io::Kind::integer;
      column.numbers[row].integer = cell.as_integer();
    } else if (cell.type() == Cell::real) {
      kind = io::Kind::real;
      column.numbers[row].real = std::bit_cast<double>(cell.low);
    } else if (cell.type() == Cell::text && cell.near_size() > 0) {
      kind = io::Kind::text;
      column.texts[row] = {reinterpret_cast<const char*>(&cell), cell.near_size()};
    } else if (cell.type() == Cell::far_text) {
      kind = io::Kind::text;
      column.texts[row] = cell.far_bytes();
    } else if (cell.type() == Cell::far_wide) {
      kind = io::Kind::wide;
      column.set_whole(row, detail::load<io::Int128>(cell.far_bytes().data()));
    }
    column.kinds[row] = kind;
    present |= bit(kind);
  }
  column.present = present;
}

}  // namespace fanin::table
