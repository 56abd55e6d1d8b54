#include "table/groupby/key_map.hpp"

#include <algorithm>

namespace fanin::table {
namespace {

constexpr std::size_t any_width = 0;
constexpr std::size_t far_chunk_bytes = 64 << 10;

}  // namespace

/// `cell_at(row, column)` gives the batch's cells. A fixed `Width` unrolls the loops.
template <std::size_t Width, class CellAt>
struct KeyMap::Lookup {
  KeyMap& map;
  CellAt cell_at;
  Group* groups;
  const Cell* stored;

  std::size_t width() const { return Width != any_width ? Width : map.width_; }
  std::uint64_t hash(std::size_t row) const {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < width(); ++i) hash = cell_at(row, i).hash(hash);
    return hash;
  }
  bool equal(std::size_t row, std::size_t group) const {
    for (std::size_t i = 0; i < width(); ++i) {
      if (!cell_at(row, i).same(stored[group * width() + i])) return false;
    }
    return true;
  }
  void prefetch(std::size_t group) const { __builtin_prefetch(stored + group * width()); }
  bool has_far_keys() const { return map.far_bytes_ > 256 << 10; }
  void prefetch_far(std::size_t group) const {
    for (const Cell& cell : std::span(stored + group * width(), width())) {
      if (!cell.is_far()) continue;
      __builtin_prefetch(cell.far_bytes().data());
      __builtin_prefetch(&cell.far_bytes().back());
    }
  }
  void found(std::size_t row, Group group) const { groups[row] = group; }
  bool absent(std::size_t row) {
    groups[row] = static_cast<Group>(map.size());
    for (std::size_t i = 0; i < width(); ++i) {
      if (Cell& cell = map.cells_.emplace_back(cell_at(row, i)); cell.is_far()) map.keep_far_bytes(cell);
    }
    return true;
  }
};

template <std::size_t Width, class CellAt>
void KeyMap::look_up_cells(CellAt cell_at, std::span<Group> groups) {
  // Room for two more, as padding for the text in the last cells.
  make_room(cells_, cells_.size() + groups.size() * width_ + 2);
  index_.look_up(groups.size(), Lookup<Width, CellAt>{*this, cell_at, groups.data(), cells_.data()});
}

void KeyMap::keep_far_bytes(Cell& cell) {
  const std::string_view bytes = cell.far_bytes();
  if (far_chunks_.empty() || far_chunks_.back().capacity() - far_chunks_.back().size() <= bytes.size()) {
    far_chunks_.emplace_back().room(std::max(far_chunk_bytes, bytes.size()));
  }
  char* copy = far_chunks_.back().extend(bytes.size());
  std::ranges::copy(bytes, copy);
  cell = Cell::far(cell.type(), copy, bytes.size());
  far_bytes_ += bytes.size();
}

void KeyMap::clear() {
  index_.clear();
  cells_.clear();
  far_chunks_.clear();
  far_bytes_ = 0;
  direct_ = decltype(direct_)();
}

void KeyMap::hash_rows(const CellRows& rows, std::span<std::uint64_t> hashes) const {
  std::ranges::fill(hashes, 0);
  for (std::size_t i = 0; i < width_; ++i) {
    for (std::size_t row = 0; row < hashes.size(); ++row) hashes[row] = rows.row(row)[i].hash(hashes[row]);
  }
}

void KeyMap::look_up(const CellRows& rows, std::span<Group> groups) {
  const auto cell_at = [cells = rows.row(0), stride = rows.width()](std::size_t row, std::size_t i) {
    return cells[row * stride + i];
  };
  if (width_ == 0 && size() == 1) return void(std::ranges::fill(groups, 0));
  if (width_ == 1) return look_up_cells<1>(cell_at, groups);
  if (width_ == 2) return look_up_cells<2>(cell_at, groups);
  look_up_cells<any_width>(cell_at, groups);
}

void KeyMap::look_up(std::span<const io::Column> keys, Equality last, CellRows& scratch,
                     std::span<Group> groups) {
  if (width_ == 1 && keys[0].all(io::Kind::text)) {
    return look_up_cells<1>(
        [texts = keys[0].texts](std::size_t row, std::size_t /*i*/) { return Cell::of_text(texts[row]); },
        groups);
  }
  if (width_ == 1 && keys[0].all(io::Kind::integer)) return look_up_integers(keys[0].numbers, groups);
  for (std::size_t i = 0; i < width_; ++i)
    scratch.set_column(i, keys[i], groups.size(), i + 1 == width_ ? last : Equality::as_key);
  look_up(scratch, groups);
}

void KeyMap::look_up_integers(const io::Number* numbers, std::span<Group> groups) {
  const auto by_hash = [this](const io::Number* keys, std::span<Group> found) {
    look_up_cells<1>(
        [keys](std::size_t row, std::size_t /*i*/) { return Cell::of_integer(keys[row].integer); }, found);
  };
  if (direct_.empty() && !range_too_wide_) widen_direct(numbers, groups.size());
  if (range_too_wide_) return by_hash(numbers, groups);

  // The last entry stays 0, and stands for every key outside the range.
  const auto entry = [](const io::Number& key, std::uint64_t base, std::size_t last) {
    return std::min<std::uint64_t>(static_cast<std::uint64_t>(key.integer) - base, last);
  };
  const Group* direct = direct_.data();
  Group signs = 0;
  for (std::size_t row = 0, base = direct_base_, last = direct_.size() - 1; row < groups.size(); ++row) {
    signs |= groups[row] = direct[entry(numbers[row], base, last)] - 1;
  }
  if (signs >> 31 == 0) return;

  std::array<std::uint16_t, detail::batch_rows> rows;
  std::array<io::Number, detail::batch_rows> keys;
  std::array<Group, detail::batch_rows> found;
  std::size_t count = 0;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    rows[count] = static_cast<std::uint16_t>(row);
    keys[count] = numbers[row];
    count += groups[row] >> 31;
  }
  by_hash(keys.data(), {found.data(), count});
  widen_direct(keys.data(), count);
  for (std::size_t i = 0; i < count; ++i) {
    groups[rows[i]] = found[i];
    if (!range_too_wide_) direct_[entry(keys[i], direct_base_, direct_.size() - 1)] = found[i] + 1;
  }
}

/// Makes the direct table cover these keys too, or gives it up for good.
void KeyMap::widen_direct(const io::Number* numbers, std::size_t rows) {
  constexpr io::Int128 widest = 1 << 18;
  const auto [least, most] = std::ranges::minmax(std::span(numbers, rows), {}, &io::Number::integer);
  const io::Int128 old_first = direct_.empty() ? least.integer : static_cast<std::int64_t>(direct_base_);
  const io::Int128 old_end = old_first + (direct_.empty() ? 0 : direct_.size() - 1);
  io::Int128 first = std::min<io::Int128>(old_first, least.integer);
  io::Int128 end = std::max(old_end, io::Int128{most.integer} + 1);
  if (first == old_first && end == old_end) return;
  range_too_wide_ = end - first > widest;
  decltype(direct_) wider;
  if (!range_too_wide_) {
    const io::Int128 margin =
        (end - first) / 4;  // So that rising or falling keys widen it only now and then.
    first = std::max<io::Int128>(first - margin, INT64_MIN);
    end = std::min(end + margin, io::Int128{INT64_MAX} + 1);
    wider.resize(static_cast<std::size_t>(end - first) + 1);
    std::copy_n(direct_.begin(), static_cast<std::size_t>(old_end - old_first),
                wider.begin() + static_cast<std::ptrdiff_t>(old_first - first));
  }
  direct_ = std::move(wider);
  direct_base_ = static_cast<std::uint64_t>(first);
}

}  // namespace fanin::table
