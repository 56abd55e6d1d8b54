#include "fanin/detail/io/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace fanin::io {

std::string as_text(const Value& value) {
  return std::visit(
      []<class T>(const T& cell) {
        if constexpr (std::same_as<T, std::monostate>) {
          return std::string();
        } else {
          return fmt::format("{}", cell);
        }
      },
      value);
}

int order_of_whole_and_real(Int128 whole, double real) {
  if (real >= 0x1p127) return -1;
  if (real < -0x1p127) return 1;
  const auto truncated = static_cast<Int128>(real);
  if (whole != truncated) return whole < truncated ? -1 : 1;
  return static_cast<int>(std::trunc(real) > real) - static_cast<int>(std::trunc(real) < real);
}

std::uint64_t new_stamp() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

void ColumnBuffer::clear() {
  present = 0;
  if (kept_.empty()) return;
  kept_.resize(1);
  kept_.front().clear();
}

void ColumnBuffer::set_whole(std::size_t row, Int128 value) {
  if (value == static_cast<std::int64_t>(value)) return set_integer(row, static_cast<std::int64_t>(value));
  wides_.resize(batch_rows);
  wides_[row] = value;
  mark(row, Kind::wide);
}

void ColumnBuffer::set(std::size_t row, const Value& value) {
  switch (static_cast<Kind>(value.index())) {
    case Kind::missing: return set_missing(row);
    case Kind::integer: return set_integer(row, std::get<std::int64_t>(value));
    case Kind::wide: return set_whole(row, std::get<Int128>(value));
    case Kind::real: return set_real(row, std::get<double>(value));
    case Kind::text: return set_text(row, std::get<std::string_view>(value));
  }
}

std::string_view keep_text(std::vector<detail::ByteBuffer>& chunks, std::string_view text) {
  constexpr std::size_t chunk_bytes = 64 << 10;
  if (chunks.empty() || chunks.back().capacity() - chunks.back().size() <= text.size()) {
    chunks.emplace_back().room(std::max(chunk_bytes, text.size()));
  }
  char* copy = chunks.back().extend(text.size());
  text.copy(copy, text.size());
  return {copy, text.size()};
}

}  // namespace fanin::io
