#include "table/arrays/array_rows.hpp"

#include <fmt/format.h>

namespace fanin {

Array Array::fixed_text(const char* first, std::size_t rows, std::size_t width) {
  Array array(first, rows, static_cast<std::ptrdiff_t>(width));
  array.type = ColumnType::text;
  array.element_bytes = width;
  array.text_at = [](const char* element, std::size_t bytes) {
    const std::string_view field(element, bytes);
    return field.substr(0, field.find_last_not_of(std::string_view("\0 ", 2)) + 1);
  };
  return array;
}

namespace table {
namespace {

std::size_t width_of(const Array& array) { return std::max<std::size_t>(array.components, 1); }

}  // namespace

Columns columns_of(const std::vector<NamedArray>& arrays) {
  Columns columns;
  for (const auto& [name, array, units, calendar] : arrays) {
    const ColumnType type = array.dictionary ? array.dictionary->type : array.type;
    for (std::size_t i = 0; i < width_of(array); ++i) {
      columns.push_back({.name = array.components == 0 ? name : fmt::format("{}[{}]", name, i),
                         .numeric = type != ColumnType::text,
                         .type = type,
                         .units = units,
                         .calendar = calendar});
    }
  }
  return columns;
}

std::uint64_t hash_of_names(const std::vector<NamedArray>& arrays) {
  std::uint64_t hash = 0;
  for (const NamedArray& named : arrays)
    hash = detail::hash_key(std::tuple(hash, named.name, named.array.components));
  return hash;
}

std::size_t common_rows(const std::vector<NamedArray>& chunk, const char* call) {
  const std::size_t rows = chunk.empty() ? 0 : chunk.front().array.rows;
  for (const NamedArray& other : chunk) {
    if (other.array.rows == rows) continue;
    throw detail::usage_error(fmt::format("{}: {} has {} rows, but {} has {}", call,
                                          detail::in_quotes(chunk.front().name), rows,
                                          detail::in_quotes(other.name), other.array.rows));
  }
  return rows;
}

std::vector<bool> columns_with_values(const std::vector<NamedArray>& chunk) {
  std::vector<bool> found;
  for (const NamedArray& named : chunk) {
    const Array& array = named.array;
    const bool is_blank =
        array.rows == 0 ||
        (array.layout == Array::Layout::offsets &&
         std::memcmp(array.data, array.data + array.rows * array.element_bytes, array.element_bytes) == 0);
    found.insert(found.end(), width_of(array), !is_blank);
  }
  return found;
}

ChunkReader::ChunkReader(std::string place, std::vector<std::size_t> positions, bool memory_is_kept)
    : place_(std::move(place)),
      positions_(std::move(positions)),
      memory_is_kept_(memory_is_kept),
      readers_(positions_.size()) {}

void ChunkReader::read(const std::vector<NamedArray>& chunk, VisitBatch visit) {
  const std::size_t rows = chunk.front().array.rows;
  if (rows == 0) return;
  std::vector<std::pair<const NamedArray*, std::size_t>> components;
  for (const NamedArray& named : chunk) {
    for (std::size_t i = 0; i < width_of(named.array); ++i) components.emplace_back(&named, i);
  }
  std::size_t row_bytes = 0;
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    const auto [named, component] = components[positions_[i]];
    readers_[i].start(named->name, named->array, component, memory_is_kept_);
    row_bytes +=
        named->array.element_bytes + (named->array.type == ColumnType::text ? sizeof(std::string_view) : 0);
  }
  // A batch stays in the L2 cache, and so does the next one, which a group-by prefetches.
  constexpr std::size_t batch_bytes = 128 << 10;
  const std::size_t step =
      std::max(io::batch_rows, std::bit_floor(batch_bytes / std::max<std::size_t>(row_bytes, 8)));
  std::vector<io::Column> columns(readers_.size());
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t count = std::min(step, rows - first);
    for (std::size_t i = 0; i < readers_.size(); ++i) columns[i] = readers_[i].read(first, count);
    visit({count, columns, *this});
    rows_before_ += count;
  }
}

std::string ChunkReader::locate(std::size_t row) const {
  return fmt::format("{}, row {}", place_, rows_before_ + row);
}

}  // namespace table
}  // namespace fanin
