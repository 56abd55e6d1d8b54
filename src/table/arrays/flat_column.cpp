#include "table/arrays/flat_column.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "io/utf8.hpp"

namespace fanin::table {
namespace {

using io::Kind;

/// `ByteBuffer::extend`, which asks for huge pages once the buffer is large. Otherwise the page faults of a
/// large result take longer than filling it.
char* extend_column(detail::ByteBuffer& buffer, std::size_t bytes) {
  constexpr std::size_t large_bytes = 4 << 20;
  if (bytes < buffer.capacity() - buffer.size() || buffer.size() + bytes < large_bytes)
    return buffer.extend(bytes);
  // Growing by leaps takes only addresses, while each move breaks up the huge pages.
  buffer.room(bytes + 3 * buffer.size());
  // The advice covers the whole mapping, since `realloc` could not move one that is split.
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(buffer.data()) % getpagesize();
  madvise(buffer.data() - lead, lead + malloc_usable_size(buffer.data()), MADV_HUGEPAGE);
  return buffer.extend(bytes);
}

}  // namespace

void FlatTexts::append(const io::Column& column, std::size_t first, std::size_t rows, char decimal_point) {
  auto* ends = reinterpret_cast<std::int64_t*>(extend_column(offsets, rows * sizeof(std::int64_t)));
  if (column.all(Kind::text)) {
    const std::span texts(column.texts + first, rows);
    std::size_t size = bytes.size();
    for (std::size_t row = 0; row < rows; ++row) {
      ends[row] = static_cast<std::int64_t>(size += texts[row].size());
      may_have_empty |= texts[row].empty();
    }
    char* at = extend_column(bytes, size - bytes.size());
    for (const std::string_view text : texts)
      detail::copy_padded(std::exchange(at, at + text.size()), text.data(), text.size());
    return;
  }
  may_have_empty = true;
  for (std::size_t row = first; row < first + rows; ++row) {
    if (column.kind(row) == Kind::text) {
      bytes.append(column.texts[row]);
    } else if (column.kind(row) != Kind::missing) {
      std::string number = io::as_text(column[row]);
      std::ranges::replace(number, '.', decimal_point);
      bytes.append(number);
    }
    *ends++ = static_cast<std::int64_t>(bytes.size());
  }
}

bool FlatTexts::is_utf8() const {
  const auto* all = reinterpret_cast<const unsigned char*>(bytes.data());
  unsigned char bits = 0;
#pragma omp simd reduction(| : bits)
  for (std::size_t at = 0; at < bytes.size(); ++at) bits |= all[at];
  for (std::size_t row = 0; bits >= 0x80 && row < size(); ++row) {
    if (!io::is_utf8((*this)[row])) return false;
  }
  return true;
}

void FlatNumbers::append(const io::Column& column, std::size_t first, std::size_t rows) {
  const std::size_t before = size();
  char* at = extend_column(words, rows * sizeof(io::Number));
  if (column.may_hold(Kind::integer) || column.may_hold(Kind::real))
    std::memcpy(at, column.numbers + first, rows * sizeof(io::Number));
  if (std::has_single_bit(present_ | column.present) && !column.all(Kind::wide)) {
    present_ = column.present;
    return;
  }
  // `present` says only which kinds may occur, and the column's type depends on those that do.
  if (kinds_.size() < before) kinds_.resize(before, view().kind(0));
  kinds_.resize(before + rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const Kind kind = kinds_[before + row] = column.kind(first + row);
    present_ |= bit(kind);
    if (kind != Kind::wide) continue;
    wides_.resize(before + rows);
    wides_[before + row] = column.wides[first + row];
  }
}

}  // namespace fanin::table
