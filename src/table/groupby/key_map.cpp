#include "table/groupby/key_map.hpp"

#include <algorithm>
#include <functional>

namespace fanin::table {
namespace {

constexpr std::size_t any_width = 0;
constexpr std::size_t far_chunk_bytes = 64 << 10;

}  // namespace

/// A fixed `Width` unrolls the loops. Without `Far` cells in the batch, keys are compared without a branch.
template <std::size_t Width, bool Far>
struct KeyMap::Lookup {
  KeyMap& map;
  const Cell* cells;
  std::size_t stride;
  const std::uint64_t* hashes;
  Group* groups;
  const Cell* stored;

  std::size_t width() const { return Width != any_width ? Width : map.width_; }
  std::uint64_t hash(std::size_t row) const { return hashes[row]; }
  bool equal(std::size_t row, std::size_t group) const {
    const Cell* key = cells + row * stride;
    const Cell* held = stored + group * width();
    if constexpr (Far) return std::equal(key, key + width(), held, std::mem_fn(&Cell::same));
    std::uint64_t difference = 0;
    const std::size_t count = width();
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; ++i)
      difference |= (key[i].low ^ held[i].low) | (key[i].high ^ held[i].high);
    return difference == 0;
  }
  void prefetch(std::size_t group) const { __builtin_prefetch(stored + group * width()); }
  bool has_far_keys() const { return Far && map.far_bytes_ > 256 << 10; }
  void prefetch_far(std::size_t group) const {
    for (const Cell& cell : std::span(stored + group * width(), width())) {
      if (!cell.is_far()) continue;
      __builtin_prefetch(cell.far_bytes().data());
      __builtin_prefetch(&cell.far_bytes().back());
    }
  }
  void found(std::size_t row, Group group) const { groups[row] = group; }
  void absent(std::size_t row) {
    groups[row] = static_cast<Group>(map.size());
    for (const Cell& cell : std::span(cells + row * stride, width())) {
      map.cells_.push_back(cell);
      if (Far && cell.is_far()) map.keep_far_bytes(map.cells_.back());
    }
  }
};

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

// One multiplication for each cell, and one more at the end. No tag makes the second factor 0.
bool KeyMap::hash_rows(const CellRows& rows, std::span<std::uint64_t> hashes) const {
  bool any_far = false;
  const auto add_column = [&, stride = rows.width()](std::size_t column, auto before, auto finish) {
    const Cell* cell = rows.row(0) + column;
    for (std::uint64_t& hash : hashes) {
      std::uint64_t word = cell->low;
      if (cell->is_far()) [[unlikely]] {
        word = detail::hash_bytes(cell->far_bytes());
        any_far = true;
      }
      const std::uint64_t earlier = before(hash);
      hash =
          finish(detail::fold_multiply(word ^ 0x2d358dccaa6c78a5, cell->high ^ 0x9e3779b97f4a7c15) + earlier);
      cell += stride;
    }
  };
  const auto none = [](std::uint64_t /*hash*/) { return std::uint64_t{0}; };
  const auto spread = [](std::uint64_t hash) { return hash * 0xd6e8feb86659fd93; };
  const auto mix = [](std::uint64_t hash) { return detail::mix_word(0, hash); };
  if (width_ == 0) std::ranges::fill(hashes, 0);
  if (width_ == 1) add_column(0, none, mix);
  if (width_ > 1) add_column(0, none, std::identity());
  for (std::size_t i = 1; i + 1 < width_; ++i) add_column(i, spread, std::identity());
  if (width_ > 1) add_column(width_ - 1, spread, mix);
  return any_far;
}

void KeyMap::look_up(const CellRows& rows, std::span<Group> groups) {
  if (width_ == 0 && size() == 1) return void(std::ranges::fill(groups, 0));
  std::array<std::uint64_t, detail::batch_rows> hashes;
  const bool far = hash_rows(rows, {hashes.data(), groups.size()});
  // Room for two more, as padding for the text in the last cells.
  make_room(cells_, cells_.size() + groups.size() * width_ + 2);
  const auto run = [&]<class L>(std::type_identity<L>) {
    index_.look_up(groups.size(),
                   L{*this, rows.row(0), rows.width(), hashes.data(), groups.data(), cells_.data()});
  };
  if (far) return run(std::type_identity<Lookup<any_width, true>>());
  if (width_ == 1) return run(std::type_identity<Lookup<1, false>>());
  if (width_ == 2) return run(std::type_identity<Lookup<2, false>>());
  run(std::type_identity<Lookup<any_width, false>>());
}

void KeyMap::look_up(std::span<const io::Column> keys, Equality last, CellRows& scratch,
                     std::span<Group> groups) {
  if (width_ == 1 && keys[0].all(io::Kind::integer))
    return look_up_integers(keys[0].numbers, scratch, groups);
  for (std::size_t i = 0; i < width_; ++i)
    scratch.set_column(i, keys[i], groups.size(), i + 1 == width_ ? last : Equality::as_key);
  look_up(scratch, groups);
}

void KeyMap::look_up_integers(const io::Number* numbers, CellRows& scratch, std::span<Group> groups) {
  const auto by_hash = [&](const io::Number* keys, std::span<Group> found) {
    scratch.set_column(0, {.present = bit(io::Kind::integer), .numbers = keys}, found.size(),
                       Equality::as_key);
    look_up(scratch, found);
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
