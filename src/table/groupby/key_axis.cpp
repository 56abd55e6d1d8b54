#include "table/groupby/key_axis.hpp"

#include "table/groupby/place_kernels.hpp"

namespace fanin::table {

CodeRange CodeRange::with(const CodeRange& other) const {
  if (count == 0 || other.count == 0) return count == 0 ? other : *this;
  const std::int64_t least = std::min(first, other.first);
  return {least,
          static_cast<std::uint64_t>(std::min<io::Int128>(std::max(end(), other.end()) - least, UINT64_MAX))};
}

KeyAxis::KeyAxis(Coding coding) : coding_(coding) {
  if (coding == Coding::dictionary) scratch_.emplace(1);
}

std::size_t KeyAxis::bytes() const { return map_.bytes() + values_.bytes() + codes_.size() * sizeof(Group); }

void KeyAxis::freeze() {
  frozen_ = true;
  map_.freeze();
}

bool KeyAxis::take(const io::Column& key, std::size_t entries) {
  if (key.stamp != 0 && key.stamp == stamp_) return true;
  stamp_ = 0;
  if (coding_ == Coding::dictionary) {
    if (key.may_hold(io::Kind::wide) || !look_up(key, entries)) return false;
  } else {
    if (!key.all(io::Kind::integer)) return false;
    const auto [least, greatest] = integer_bounds(key, entries);
    const CodeRange needed = CodeRange{least, 1}.with({greatest, 1});
    if (frozen_ && !range_.contains(needed)) return false;
    range_ = range_.with(needed);
  }
  stamp_ = key.stamp;
  return true;
}

bool KeyAxis::look_up(const io::Column& key, std::size_t entries) {
  constexpr std::size_t direct_index_budget = 1 << 20;
  codes_.resize(entries);
  for (std::size_t first = 0; first < entries; first += detail::batch_rows) {
    const std::span codes = std::span(codes_).subspan(first, std::min(detail::batch_rows, entries - first));
    const io::Column plain = flatten_(io::entries_of(key), {}, first, codes.size());
    if (key.encoding == io::Encoding::flat) {
      map_.look_up({&plain, 1}, Equality::as_key, direct_index_budget, *scratch_, codes);
    } else {
      scratch_->set_column(0, plain, codes.size(), Equality::as_key);
      map_.look_up(*scratch_, codes);
    }
    if (frozen_ && std::ranges::count(codes, map_.size()) > 0) return false;
    const std::size_t added = map_.size() - values_.size();
    if (added == 0) continue;
    io::ColumnBuffer keys;
    map_.copy_keys(values_.size(), added, *scratch_);
    unpack_column(scratch_->row(0), 1, added, keys);
    values_.append(keys.view(), added);
  }
  range_.count = values_.size();
  return true;
}

void KeyAxis::add_offsets(const io::Column& key, std::int64_t first, Group stride,
                          std::span<Group> places) const {
  add_scaled(coding_ == Coding::integers ? key : io::packed_column(codes_.data(), false), first, stride,
             places);
}

}  // namespace fanin::table
