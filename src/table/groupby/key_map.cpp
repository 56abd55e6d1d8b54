#include "table/groupby/key_map.hpp"

#include <algorithm>
#include <functional>

namespace fanin::table {
namespace {

constexpr std::size_t any_width = 0;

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
    if constexpr (Far)
      return std::equal(key, key + width(), held, [](const Cell& a, const Cell& b) { return a.same(b); });
    std::uint64_t difference = 0;
    const std::size_t count = width();
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; ++i)
      difference |= (key[i].low ^ held[i].low) | (key[i].high ^ held[i].high);
    return difference == 0;
  }
  void prefetch(std::size_t group) const { __builtin_prefetch(stored + group * width()); }
  bool has_far_keys() const { return Far && map.far_bytes_ > 256 << 10; }
  // GCC takes a function whose loop only prefetches for one without effect, and drops calls to it.
  [[gnu::always_inline]] void prefetch_far(std::size_t group) const {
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
  const std::size_t needed = bytes.size() + detail::padding_bytes;
  if (far_chunks_.empty() || far_chunks_.back().capacity() - far_chunks_.back().size() < needed) {
    // They grow up to a huge page, since keys are read in random order.
    far_chunks_.emplace_back().reserve(
        std::max(needed, std::clamp<std::size_t>(2 * far_bytes_, 64 << 10, 2 << 20)));
  }
  auto& chunk = far_chunks_.back();
  const char* copy = chunk.data() + chunk.size();
  chunk.resize(chunk.size() + bytes.size());
  std::ranges::copy(bytes, chunk.end() - std::ssize(bytes));
  cell = Cell::far(cell.type(), copy, bytes.size());
  far_bytes_ += bytes.size();
}

void KeyMap::clear() {
  index_.clear();
  cells_.clear();
  far_chunks_.clear();
  far_bytes_ = 0;
  direct_.clear();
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

void KeyMap::look_up(std::span<const io::Column> keys, Equality last, std::size_t budget, CellRows& scratch,
                     std::span<Group> groups) {
  std::array<Code, detail::batch_rows> places;
  if (!direct_.locate(keys, budget / 4, {places.data(), groups.size()})) {
    for (std::size_t i = 0; i < width_; ++i)
      scratch.set_column(i, keys[i], groups.size(), i + 1 == width_ ? last : Equality::as_key);
    return look_up(scratch, groups);
  }
  const Group* known = direct_.groups();
  Group signs = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < groups.size(); ++row) signs |= groups[row] = known[places[row]] - 1;
  if (signs >> 31 != 0) complete(keys, places.data(), scratch, groups);
}

void KeyMap::complete(std::span<const io::Column> keys, const Code* places, CellRows& scratch,
                      std::span<Group> groups) {
  std::array<std::uint16_t, detail::batch_rows> rows;
  std::size_t count = 0;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    rows[count] = static_cast<std::uint16_t>(row);
    count += groups[row] >> 31;
  }
  for (std::size_t column = 0; column < width_; ++column) {
    const io::Column& key = keys[column];
    for (std::size_t i = 0; i < count; ++i) {
      scratch.at(i, column) = key.all(io::Kind::text) ? Cell::of_text(key.texts[rows[i]])
                                                      : Cell::of_integer(key.numbers[rows[i]].integer);
    }
  }
  std::array<Group, detail::batch_rows> found;
  look_up(scratch, {found.data(), count});
  for (std::size_t i = 0; i < count; ++i) {
    groups[rows[i]] = found[i];
    direct_.groups()[places[rows[i]]] = found[i] + 1;
  }
}

}  // namespace fanin::table
