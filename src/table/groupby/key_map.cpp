#include "table/groupby/key_map.hpp"

#include <algorithm>
#include <functional>

namespace fanin::table {
namespace {

constexpr std::size_t any_width = 0;

/// A value of a stored key, with its offset turned into an address if it has one.
PackedValue resolved(PackedValue value, const char* row, std::size_t stride) {
  value.low += value.is_far() && value.low < stride ? reinterpret_cast<std::uintptr_t>(row) : 0;
  return value;
}

}  // namespace

/// A fixed `Width` unrolls the loops. Without `Far` values in the batch, keys are compared without a branch.
template <std::size_t Width, bool Far>
struct KeyMap::Lookup {
  KeyMap& map;
  const PackedValue* values;
  std::size_t stride;
  const std::uint64_t* hashes;
  Group* groups;
  char* stored = map.rows_.row(0);
  std::size_t stored_stride = map.rows_.stride();
  std::size_t last_fetched = std::clamp<std::size_t>(stored_stride, 1, 128) - 1;

  std::size_t width() const { return Width != any_width ? Width : map.width_; }
  char* stored_row(std::size_t group) const { return stored + group * stored_stride; }
  PackedValue stored_value(std::size_t group, std::size_t column) const {
    const PackedValue value = reinterpret_cast<const PackedValue*>(stored_row(group))[column];
    return Far ? resolved(value, stored_row(group), stored_stride) : value;
  }
  std::uint64_t hash(std::size_t row) const { return hashes[row]; }
  [[gnu::always_inline]] bool equal(std::size_t row, std::size_t group) const {
    const PackedValue* key = values + row * stride;
    std::uint64_t difference = 0;
    const std::size_t count = width();
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; ++i) {
      const PackedValue held = stored_value(group, i);
      if (Far && !key[i].same(held)) return key[i].type() != held.type() && equal_by_value(key, group);
      if (!Far) difference |= (key[i].low ^ held.low) | (key[i].high ^ held.high);
    }
    return difference == 0;
  }
  [[gnu::noinline]] bool equal_by_value(const PackedValue* key, std::size_t group) const {
    for (std::size_t i = 0; i < width(); ++i) {
      if (!key[i].by_value().same(stored_value(group, i).by_value())) return false;
    }
    for (std::size_t i = 0; i < width(); ++i) {
      if (key[i].type() == PackedValue::real) reinterpret_cast<PackedValue*>(stored_row(group))[i] = key[i];
    }
    return true;
  }
  [[gnu::always_inline]] void prefetch(std::size_t group) const {
    __builtin_prefetch(stored_row(group));
    __builtin_prefetch(stored_row(group) + last_fetched);
  }
  bool has_far_keys() const { return Far && map.far_bytes_ > 256 << 10; }
  // GCC takes a function whose loop only prefetches for one without effect, and drops calls to it.
  [[gnu::always_inline]] void prefetch_far(std::size_t group) const {
    for (std::size_t i = 0; i < width(); ++i) {
      const PackedValue value = stored_value(group, i);
      if (!value.is_far()) continue;
      __builtin_prefetch(value.far_bytes().data());
      __builtin_prefetch(&value.far_bytes().back());
    }
  }
  void found(std::size_t row, Group group) const { groups[row] = group; }
  void absent(std::size_t row) {
    groups[row] = static_cast<Group>(map.size());
    if (map.frozen_) return;
    char* fresh = stored_row(map.size());
    for (std::size_t i = 0; i < width(); ++i)
      reinterpret_cast<PackedValue*>(fresh)[i] = values[row * stride + i];
    if (Far) map.keep_far_bytes(fresh);
  }
};

void KeyMap::make_room_in_rows(const PackedRows& rows, std::size_t count) {
  constexpr std::size_t most_room = 64;
  std::size_t longest = 0;
  for (std::size_t row = 0; row < count; ++row) {
    std::size_t bytes = 0;
    for (const PackedValue& value : std::span(rows.row(row), width_))
      bytes += value.is_far() ? value.far_bytes().size() : 0;
    longest = std::max(longest, (bytes + 7) / 8 * 8);
  }
  room_ = Room();
  if (longest > most_room) return;
  room_->begin = rows_.add_field(longest);
  room_->end = room_->begin + longest;
}

void KeyMap::keep_far_bytes(char* row) {
  Room room = room_.value_or(Room());
  for (PackedValue& value : std::span(reinterpret_cast<PackedValue*>(row), width_)) {
    if (!value.is_far()) continue;
    has_wide_keys_ |= value.type() == PackedValue::far_wide;
    const std::string_view bytes = value.far_bytes();
    if (bytes.size() <= room.end - room.begin) {
      std::ranges::copy(bytes, row + room.begin);
      value.low = std::exchange(room.begin, room.begin + bytes.size());
    } else {
      value = PackedValue::far(value.type(), keep_outside(bytes), bytes.size());
    }
  }
}

const char* KeyMap::keep_outside(std::string_view bytes) {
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
  far_bytes_ += bytes.size();
  return copy;
}

void KeyMap::copy_keys(std::size_t first, std::size_t count, PackedRows& into) const {
  const std::size_t stride = rows_.stride();
  const bool has_offsets = room_ && room_->end > 0;
  for (std::size_t i = 0, width = width_; i < count; ++i) {
    const char* row = rows_.row(first + i);
    const auto* values = reinterpret_cast<const PackedValue*>(row);
    PackedValue* out = &into.at(i, 0);
    for (std::size_t column = 0; column < width; ++column)
      out[column] = has_offsets ? resolved(values[column], row, stride) : values[column];
  }
}

void KeyMap::clear() {
  index_.clear();
  rows_.clear();
  far_chunks_.clear();
  far_bytes_ = 0;
  has_wide_keys_ = false;
  direct_.clear();
  frozen_ = false;
}

// One multiplication for each value, and one more at the end. No tag makes the second factor 0.
std::size_t KeyMap::hash_rows(const PackedRows& rows, std::span<std::uint64_t> hashes) const {
  std::size_t far = 0;
  const auto add_column = [&, stride = rows.width()](std::size_t column, auto before, auto finish) {
    const PackedValue* value = rows.row(0) + column;
    for (std::uint64_t& hash : hashes) {
      std::uint64_t word = value->low;
      std::uint64_t tag = value->high;
      if (value->is_far()) [[unlikely]] {
        const PackedValue plain = value->by_value();
        word = plain.is_far() ? detail::hash_bytes(plain.far_bytes()) : plain.low;
        tag = plain.high;
        ++far;
      }
      const std::uint64_t earlier = before(hash);
      hash = finish(detail::fold_multiply(word ^ 0x2d358dccaa6c78a5, tag ^ 0x9e3779b97f4a7c15) + earlier);
      value += stride;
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
  return far;
}

void KeyMap::look_up(const PackedRows& rows, std::span<Group> groups) {
  if (width_ == 0 && size() == 1) return void(std::ranges::fill(groups, 0));
  std::array<std::uint64_t, detail::batch_rows> hashes;
  const std::size_t far = hash_rows(rows, {hashes.data(), groups.size()});
  if (!room_ && !frozen_ && 2 * far > groups.size()) make_room_in_rows(rows, groups.size());
  rows_.reserve(size() + groups.size());
  const auto run = [&]<class L>(std::type_identity<L>) {
    index_.look_up(groups.size(), L{*this, rows.row(0), rows.width(), hashes.data(), groups.data()},
                   !frozen_);
    rows_.grow_to(size());
  };
  const bool compares_far = far > 0 || has_wide_keys_;
  if (compares_far && width_ == 1) return run(std::type_identity<Lookup<1, true>>());
  if (compares_far) return run(std::type_identity<Lookup<any_width, true>>());
  if (width_ == 1) return run(std::type_identity<Lookup<1, false>>());
  if (width_ == 2) return run(std::type_identity<Lookup<2, false>>());
  run(std::type_identity<Lookup<any_width, false>>());
}

void KeyMap::look_up(std::span<const io::Column> keys, Equality last, std::size_t budget, PackedRows& scratch,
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

void KeyMap::complete(std::span<const io::Column> keys, const Code* places, PackedRows& scratch,
                      std::span<Group> groups) {
  std::array<std::uint16_t, detail::batch_rows> rows;
  std::size_t count = 0;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    rows[count] = static_cast<std::uint16_t>(row);
    count += groups[row] >> 31;
  }
  for (std::size_t column = 0; column < width_; ++column) {
    for (std::size_t i = 0; i < count; ++i)
      scratch.at(i, column) = packed_at(keys[column], rows[i], Equality::as_key);
  }
  std::array<Group, detail::batch_rows> found;
  look_up(scratch, {found.data(), count});
  for (std::size_t i = 0; i < count; ++i) {
    groups[rows[i]] = found[i];
    direct_.groups()[places[rows[i]]] = found[i] + 1;
  }
}

}  // namespace fanin::table
