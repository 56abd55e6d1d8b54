#include "table/groupby/aggregator.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fanin::table {

using detail::Buckets;
using detail::ByteReader;
using detail::Section;

Aggregator::Aggregator(std::size_t keys, AggregateSet aggregates, Equality last_key)
    : keys_(keys),
      aggregates_(std::move(aggregates)),
      last_key_(last_key),
      map_(keys),
      packed_(keys + aggregates_.inputs.size()),
      buffers_(std::max(aggregates_.inputs.size(), keys + aggregates_.results.size())),
      columns_(buffers_.size()) {}

std::size_t Aggregator::bytes() const {
  std::size_t total = map_.bytes();
  for (const State* state : aggregates_.states()) total += state->bytes();
  return total;
}

void Aggregator::clear() {
  map_.clear();
  for (State* state : aggregates_.states()) state->clear();
}

detail::CombineLimits Aggregator::limits(const detail::Budget& budget) const {
  constexpr std::size_t cached_bytes = 16 << 20;
  // Every value travels anyway. Gathering them by group saves the work on their keys, while it stays in
  // cache.
  if (!aggregates_.holistic.empty())
    return {.state_bytes = std::min(budget.working_set(), cached_bytes), .least_rows_per_group = 6};
  // A state that is large beside its input misses the cache so often that shuffling the rows is faster.
  constexpr std::size_t paying_bytes_per_row = 2;
  const std::size_t paying_bytes = std::max(cached_bytes, local_rows_ * paying_bytes_per_row);
  if (local_rows_ == 0 || paying_bytes >= budget.working_set()) return CombineState::limits(budget);
  return {.state_bytes = paying_bytes, .least_rows_per_group = 4};
}

void Aggregator::add(const RowsView& rows, detail::MapSide& side) {
  const auto combine = [&] {
    const std::span groups(groups_.data(), rows.count);
    map_.look_up(rows.columns.first(keys_), last_key_, side.buckets().store().memory().budget().working_set(),
                 packed_, groups);
    update(aggregates_.states(), {groups, map_.rows(), rows.columns.subspan(keys_)});
    return rows.count;
  };
  const auto write = [&](Buckets& buckets) {
    for (std::size_t i = 0; i < packed_.width(); ++i) {
      packed_.set_column(i, rows.columns[i], rows.count,
                         i >= keys_       ? Equality::none
                         : i + 1 == keys_ ? last_key_
                                          : Equality::as_key);
    }
    Buckets::Lists lists;
    choose_lists(rows.count, Section::values, buckets, lists);
    for (std::size_t row = 0; row < rows.count; ++row) packed_.append_to(buckets.store(), lists[row], row);
    return rows.count;
  };
  side.add(combine, write);
}

void Aggregator::choose_lists(std::size_t rows, Section section, Buckets& into, Buckets::Lists& lists) const {
  std::array<std::uint64_t, detail::batch_rows> hashes;
  map_.hash_rows(packed_, {hashes.data(), rows});
  into.choose({hashes.data(), rows}, section, lists);
}

void Aggregator::write_group(std::size_t row, Group group, AggregateSet& states, Buckets& into,
                             std::size_t list) {
  const std::span key(packed_.row(row), keys_);
  const std::size_t key_bytes = encoded_size(key);
  // Records stay well below a page, since an exchange holds a part of a block from every rank.
  const std::size_t step = std::max<std::size_t>(key_bytes, 256);
  detail::ByteBuffer& out = record_states_;
  bool more = true;
  for (std::size_t done = 0; more; done += step) {
    out.resize(0);  // It gets its padding even if there are no states.
    more = false;
    for (const auto& state : states.holistic) more |= state->encode(group, done, step, out);
    // Another set may have further states after those of the query.
    for (std::size_t i = 0; i < aggregates_.bounded.size() && !more; ++i)
      states.bounded[i]->encode(group, out);
    char* record = into.store().append(list, key_bytes + detail::varint_bytes(out.size()) + out.size());
    detail::copy_padded(detail::put_varint(encode_values(key, record), out.size()), out.data(), out.size());
  }
}

void Aggregator::drain(Buckets& into) {
  for (State* state : aggregates_.states()) state->finish(map_.rows());
  Buckets::Lists lists;
  for (std::size_t first = 0; first < groups(); first += detail::batch_rows) {
    into.store().memory().check();
    const auto hashes = map_.hashes().subspan(first, std::min(detail::batch_rows, groups() - first));
    into.choose(hashes, Section::combiners, lists);
    map_.copy_keys(first, hashes.size(), packed_);
    for (std::size_t row = 0; row < hashes.size(); ++row)
      write_group(row, static_cast<Group>(first + row), aggregates_, into, lists[row]);
  }
}

void Aggregator::add_groups(std::span<const io::Column> keys, std::span<const Group> groups,
                            AggregateSet& states, Buckets& into) {
  into.store().memory().check();
  key_flatteners_.resize(keys_);
  for (std::size_t i = 0; i < keys_; ++i)
    packed_.set_column(i, key_flatteners_[i](keys[i], {}, 0, groups.size()), groups.size(), Equality::as_key);
  Buckets::Lists lists;
  choose_lists(groups.size(), Section::combiners, into, lists);
  for (std::size_t row = 0; row < groups.size(); ++row)
    write_group(row, groups[row], states, into, lists[row]);
}

std::size_t Aggregator::decode(Section section, ByteReader& block) {
  const char* at = block.position();
  const char* end = at + block.left();
  std::size_t rows = 0;
  encoded_states_.clear();
  for (; rows < detail::batch_rows && at < end; ++rows) {
    record_starts_[rows] = at;
    at = packed_.decode(rows, at, section == Section::values ? packed_.width() : keys_);
    if (section == Section::values) continue;
    const std::size_t size = detail::get_varint(at);
    encoded_states_.emplace_back(std::string_view(at, size));
    // Each long record would otherwise be a wait for memory, before the next one can be found.
    for (std::size_t line = 64; line < size; line += 64) __builtin_prefetch(at + line + 2048);
    at += size;
  }
  record_starts_[rows] = at;
  block.take(at - block.position());
  return rows;
}

void Aggregator::absorb(Section section, ByteReader& block) {
  const std::span groups(groups_.data(), decode(section, block));
  map_.look_up(packed_, groups);
  if (section == Section::combiners) return merge(groups);
  for (std::size_t i = 0; i < aggregates_.inputs.size(); ++i) {
    unpack_column(packed_.row(0) + keys_ + i, packed_.width(), groups.size(), buffers_[i]);
    columns_[i] = buffers_[i].view();
  }
  update(aggregates_.states(), {groups, map_.rows(), columns_});
}

void Aggregator::update(std::span<State* const> states, const GroupedBatch& rows) {
  Lookahead none;
  if (row_counts_ != nullptr) return row_counts_->update_with(states, rows, none);
  for (State* state : states) state->update(rows);
}

void Aggregator::merge(std::span<Group> groups) {
  for (const auto& state : aggregates_.holistic) state->merge({groups, map_.rows(), {}}, encoded_states_);
  if (!aggregates_.holistic.empty()) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      groups[kept] = groups[row];
      encoded_states_[kept] = encoded_states_[row];
      kept += !encoded_states_[row].done();
    }
    groups = groups.first(kept);
  }
  for (const auto& state : aggregates_.bounded) state->merge({groups, map_.rows(), {}}, encoded_states_);
}

void Aggregator::scatter(Section section, ByteReader& block, Buckets& into) {
  const std::size_t rows = decode(section, block);
  Buckets::Lists lists;
  choose_lists(rows, section, into, lists);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t size = record_starts_[row + 1] - record_starts_[row];
    detail::copy_padded(into.store().append(lists[row], size), record_starts_[row], size);
  }
}

void Aggregator::reduce(Buckets& buckets, int partition, detail::FunctionRef<void(const RowsView&)> sink) {
  clear();
  sink_ = sink;
  memory_ = &buckets.store().memory();
  detail::reduce_partition(*this, buckets, partition);
}

void Aggregator::finish() {
  for (State* state : aggregates_.states()) state->finish(map_.rows());
  const std::size_t width = keys_ + aggregates_.results.size();
  for (std::size_t first = 0; first < groups(); first += detail::batch_rows) {
    const std::size_t count = std::min(detail::batch_rows, groups() - first);
    map_.copy_keys(first, count, packed_);
    for (std::size_t i = 0; i < width; ++i) {
      i < keys_ ? void(unpack_column(packed_.row(0) + i, packed_.width(), count, buffers_[i]))
                : aggregates_.results[i - keys_].fill(first, count, buffers_[i]);
      columns_[i] = buffers_[i].view();
    }
    (*sink_)({count, std::span(columns_).first(width)});
  }
}

bool Aggregator::finish_in_passes(Replay replay) {
  if (aggregates_.holistic.empty()) return false;
  for (const auto& state : aggregates_.holistic) state->start_search(*memory_);
  for (const Section section : {Section::combiners, Section::values}) {
    replay(section, [&](std::string_view bytes) {
      for (ByteReader block(bytes); !block.done();) absorb(section, block);
    });
  }
  for (const auto& state : aggregates_.holistic) state->search(groups(), nullptr);
  finish();
  return true;
}

std::string Aggregator::too_large(const std::string& limit) const {
  return fmt::format(
      "one group's key and aggregates need more than {}, half of a rank's memory budget: raise {}", limit,
      detail::setting("memory"));
}

}  // namespace fanin::table
