#include "table/join/join_index.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

namespace fanin::table {

JoinIndex::JoinIndex(JoinSpec spec)
    : spec_(std::move(spec)),
      width_(spec_.right_width - spec_.keys()),
      keys_(spec_.keys()),
      scratch_keys_(spec_.keys()),
      gathered_(width_),
      buffers_(spec_.outputs.size()),
      columns_(spec_.outputs.size()) {
  clear();
}

std::size_t JoinIndex::bytes() const {
  return keys_.bytes() + values_.size() * sizeof(PackedValue) + far_bytes_ +
         (last_rows_.size() + next_rows_.size()) * sizeof(Row);
}

std::uint64_t JoinIndex::estimate(const JoinSpec& spec, std::uint64_t rows, std::uint64_t encoded_bytes) {
  constexpr std::uint64_t index_bytes = 40;
  return rows * (spec.right_width * sizeof(PackedValue) + index_bytes) + 2 * encoded_bytes;
}

void JoinIndex::clear() {
  keys_.clear();
  values_.assign(width_, PackedValue::of_missing());
  for (const JoinSpec::Output& output : spec_.outputs) {
    if (output.right && output.float32) values_[*output.right] = PackedValue::of_float32(NAN);
  }
  far_chunks_.clear();
  far_bytes_ = 0;
  rows_ = 1;
  last_rows_.clear();
  next_rows_.clear();
  repeated_.clear();
  matched_.clear();
}

PackedValue JoinIndex::kept(PackedValue value) {
  constexpr std::size_t chunk_bytes = 64 << 10;
  const std::string_view bytes = value.far_bytes();
  if (far_chunks_.empty() || far_chunks_.back().capacity() - far_chunks_.back().size() <= bytes.size())
    far_chunks_.emplace_back().room(std::max(chunk_bytes, bytes.size()));
  far_bytes_ += bytes.size();
  char* copy = far_chunks_.back().extend(bytes.size());
  bytes.copy(copy, bytes.size());
  return PackedValue::far(value.type(), copy, bytes.size());
}

void JoinIndex::add(const PackedRows& rows, std::size_t count) {
  auto known = static_cast<Group>(keys_.size());
  keys_.look_up(rows, {groups_.data(), count});
  if (spec_.multiplies() && last_rows_.empty() && keys_.size() != known + count) {
    last_rows_.resize(known);
    next_rows_.resize(known + 1);
    std::iota(last_rows_.begin(), last_rows_.end(), 1);
    std::iota(next_rows_.begin(), next_rows_.end(), 0);
  }
  const bool chains = !next_rows_.empty();
  if (spec_.kind == JoinKind::lookup && (!repeated_.empty() || keys_.size() != known + count))
    repeated_.resize(keys_.size());
  if (spec_.kind == JoinKind::full) matched_.resize(keys_.size());
  detail::make_room(values_, values_.size() + count * width_);
  for (std::size_t row = 0; row < count; ++row) {
    const Group group = groups_[row];
    const bool is_new = group == known;
    known += is_new;
    if (!is_new && !chains) {
      if (spec_.kind == JoinKind::lookup) repeated_[group] = true;
      continue;
    }
    for (const PackedValue& value : std::span(rows.row(row) + spec_.keys(), width_))
      values_.push_back(value.is_far() ? kept(value) : value);
    const Row added = rows_++;
    if (!chains) continue;
    next_rows_.push_back(added);
    if (is_new) {
      last_rows_.push_back(added);
    } else {
      std::swap(next_rows_[std::exchange(last_rows_[group], added)], next_rows_[added]);
    }
  }
}

void JoinIndex::probe(const io::Batch& left, std::size_t budget, VisitBatch visit) {
  keys_.freeze();
  keys_.look_up(left.columns.first(spec_.keys()), Equality::as_key, budget, scratch_keys_,
                {groups_.data(), left.rows});
  match(left, visit);
}

void JoinIndex::probe(const io::Batch& left, const PackedRows& packed, VisitBatch visit) {
  keys_.freeze();
  keys_.look_up(packed, {groups_.data(), left.rows});
  match(left, visit);
}

void JoinIndex::forget_missing_keys(const io::Batch& left) {
  for (const io::Column& key : left.columns.first(spec_.keys())) {
    for (std::size_t row = 0; key.may_hold(io::Kind::missing) && row < left.rows; ++row) {
      if (key.kind(row) == io::Kind::missing) groups_[row] = static_cast<Group>(keys_.size());
    }
  }
}

void JoinIndex::match(const io::Batch& left, VisitBatch visit) {
  if (!spec_.missing_keys_match) forget_missing_keys(left);
  const auto absent = static_cast<Group>(keys_.size());
  const std::span groups(groups_.data(), left.rows);
  if (spec_.kind == JoinKind::full) {
    for (const Group group : groups) {
      if (group != absent) matched_[group] = true;
    }
  }
  Group last = 0;
#pragma omp simd reduction(max : last)
  for (std::size_t row = 0; row < left.rows; ++row) last = std::max(last, groups[row]);
  if (spec_.kind == JoinKind::lookup && (last == absent || !repeated_.empty())) {
    for (std::size_t row = 0; row < left.rows; ++row) {
      if (groups[row] == absent || (!repeated_.empty() && repeated_[groups[row]])) refuse_lookup(left, row);
    }
  }
  if (!next_rows_.empty()) return match_many(left, visit);

  const bool keeps_matched = spec_.kind != JoinKind::anti;
  if (last != absent && keeps_matched) {
#pragma omp simd
    for (std::size_t row = 0; row < left.rows; ++row) right_rows_[row] = groups[row] + 1;
    return emit(&left, left.rows, true, left.origin, visit);
  }
  const bool keeps_unmatched = spec_.keeps_unmatched_left();
  std::size_t count = 0;
  for (std::size_t row = 0; row < left.rows; ++row) {
    const bool found = groups[row] != absent;
    left_rows_[count] = static_cast<std::uint32_t>(row);
    right_rows_[count] = found ? groups[row] + 1 : 0;
    count += found ? keeps_matched : keeps_unmatched;
  }
  emit(&left, count, count == left.rows, left.origin, visit);
}

void JoinIndex::match_many(const io::Batch& left, VisitBatch visit) {
  std::size_t count = 0;
  const auto add_pair = [&](std::size_t left_row, Row right_row) {
    left_rows_[count] = static_cast<std::uint32_t>(left_row);
    right_rows_[count] = right_row;
    if (++count == detail::batch_rows) emit(&left, std::exchange(count, 0), false, left.origin, visit);
  };
  for (std::size_t row = 0; row < left.rows; ++row) {
    if (groups_[row] == keys_.size()) {
      if (spec_.keeps_unmatched_left()) add_pair(row, 0);
      continue;
    }
    const Row last = last_rows_[groups_[row]];
    for (Row partner = next_rows_[last]; partner != last; partner = next_rows_[partner])
      add_pair(row, partner);
    add_pair(row, last);
  }
  emit(&left, count, false, left.origin, visit);
}

void JoinIndex::unmatched_rows(const io::Origin& origin, VisitBatch visit) {
  std::size_t count = 0;
  for (Group group = 0; group < matched_.size(); ++group) {
    if (matched_[group]) continue;
    const Row last = next_rows_.empty() ? group + 1 : last_rows_[group];
    Row row = last;
    do {
      right_rows_[count] = row = next_rows_.empty() ? last : next_rows_[row];
      if (++count == detail::batch_rows) emit(nullptr, std::exchange(count, 0), false, origin, visit);
    } while (row != last);
  }
  emit(nullptr, count, false, origin, visit);
}

void JoinIndex::refuse_lookup(const io::Batch& left, std::size_t row) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < spec_.keys(); ++i) {
    const io::Value value = left.columns[i][row];
    const auto* text = std::get_if<std::string_view>(&value);
    const std::string shown = text != nullptr ? detail::in_quotes(*text) : io::as_text(value);
    parts.push_back(
        fmt::format("{} = {}", detail::printable(spec_.key_names[i]), shown.empty() ? "missing" : shown));
  }
  const auto how = [](const char* kind) { return detail::setting("how", std::string(kind)); };
  const std::string problem =
      groups_[row] == keys_.size()
          ? fmt::format("no partner in the joined table (to drop such rows, pass {}; to keep them, {})",
                        how("inner"), how("left"))
          : fmt::format("more than one partner in the joined table (for a row with each, pass {})",
                        how("inner"));
  throw detail::input_error(
      fmt::format("{}: the key {} has {}", left.origin.locate(row), fmt::join(parts, ", "), problem));
}

void JoinIndex::gather_right_rows(std::size_t count) {
  // The loads do not depend on each other, so the processor overlaps their cache misses if the loop is short.
  const PackedValue* const values = values_.data();
  const std::size_t width = width_;
  for (std::size_t i = 0; i < width; ++i) {
    PackedValue* const to = &gathered_.at(0, i);
#pragma GCC unroll 4
    for (std::size_t row = 0; row < count; ++row) to[row * width] = values[right_rows_[row] * width + i];
  }
}

void JoinIndex::emit(const io::Batch* left, std::size_t count, bool all_left_rows, const io::Origin& origin,
                     VisitBatch visit) {
  if (count == 0) return;
  if (width_ > 0) gather_right_rows(count);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto& [left_column, right_column, float32] = spec_.outputs[i];
    if (left_column && left != nullptr) {
      columns_[i] = left->columns[*left_column];
      if (all_left_rows) continue;
      buffers_[i].gather(columns_[i], {left_rows_.data(), count});
      columns_[i] = buffers_[i].column();
    } else if (right_column) {
      columns_[i] =
          float32_runs_.unpack(i, gathered_.row(0) + *right_column, width_, count, buffers_[i].buffer);
    } else {
      columns_[i] = {.float32 = float32};
    }
  }
  picked_origin_.input = &origin;
  picked_origin_.rows = left_rows_.data();
  float32_runs_.cut({count, columns_, left == nullptr || all_left_rows ? origin : picked_origin_}, visit);
}

}  // namespace fanin::table
