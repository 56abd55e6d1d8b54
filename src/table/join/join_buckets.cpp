#include "table/join/join_buckets.hpp"

#include <fmt/format.h>

namespace fanin::table {

using detail::Buckets;
using detail::ByteReader;
using detail::Section;

namespace {

std::size_t width_of(const JoinSpec& spec, Section section) {
  return section == left_section ? spec.left_width : spec.right_width;
}

void choose_buckets(const KeyMap& hasher, const PackedRows& rows, std::size_t count, Section section,
                    Buckets& buckets, Buckets::Lists& lists) {
  std::array<std::uint64_t, detail::batch_rows> hashes;
  hasher.hash_rows(rows, {hashes.data(), count});
  buckets.choose({hashes.data(), count}, section, lists);
}

}  // namespace

std::size_t decode_rows(ByteReader& block, PackedRows& into, const char** starts) {
  const char* at = block.position();
  const char* const end = at + block.left();
  std::size_t rows = 0;
  for (; rows < detail::batch_rows && at < end; ++rows) {
    if (starts != nullptr) starts[rows] = at;
    at = into.decode(rows, at, into.width());
  }
  if (starts != nullptr) starts[rows] = at;
  block.take(at - block.position());
  return rows;
}

void add_records(JoinIndex& index, std::string_view records, PackedRows& scratch) {
  for (ByteReader block(records); !block.done();) index.add(scratch, decode_rows(block, scratch, nullptr));
}

JoinRouter::JoinRouter(const JoinSpec& spec, Section section)
    : key_count_(spec.keys()),
      section_(section),
      keeps_missing_keys_(spec.missing_keys_match || (section == left_section ? spec.keeps_unmatched_left()
                                                                              : spec.kind == JoinKind::full)),
      hasher_(spec.keys()),
      packed_(width_of(spec, section)) {}

void JoinRouter::pack(const io::Batch& batch) {
  for (std::size_t i = 0; i < packed_.width(); ++i)
    packed_.set_column(i, batch.columns[i], batch.rows,
                       i < key_count_ ? Equality::as_key : Equality::as_stored);
}

template <class ListOf>
std::size_t JoinRouter::write(const io::Batch& batch, detail::BlockStore& store, ListOf list_of) {
  const auto keys = batch.columns.first(key_count_);
  const bool drops = !keeps_missing_keys_ && std::ranges::any_of(keys, [](const io::Column& key) {
    return key.may_hold(io::Kind::missing);
  });
  std::size_t written = 0;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (drops && std::ranges::any_of(
                     keys, [row](const io::Column& key) { return key.kind(row) == io::Kind::missing; }))
      continue;
    packed_.append_to(store, list_of(row), row);
    ++written;
  }
  return written;
}

std::size_t JoinRouter::add(const io::Batch& batch, Buckets& buckets) {
  pack(batch);
  Buckets::Lists lists;
  choose_buckets(hasher_, packed_, batch.rows, section_, buckets, lists);
  return write(batch, buckets.store(), [&](std::size_t row) { return lists[row]; });
}

std::size_t JoinRouter::add(const io::Batch& batch, detail::BlockStore& store, std::size_t list) {
  pack(batch);
  return write(batch, store, [list](std::size_t /*row*/) { return list; });
}

JoinReducer::JoinReducer(const JoinSpec& spec, ResultOrigin origin, detail::Memory& memory)
    : index_(spec),
      origin_(std::move(origin)),
      memory_(memory),
      left_(spec.left_width),
      right_(spec.right_width),
      buffers_(std::max(spec.left_width, spec.kind == JoinKind::full ? spec.right_width : 0)) {}

void JoinReducer::reduce(Buckets& buckets, int partition, VisitBatch visit) {
  visit_ = visit;
  detail::reduce_partition(*this, buckets, partition);
}

std::size_t JoinReducer::decode(Section section, ByteReader& block) {
  return decode_rows(block, rows_of(section), record_starts_.data());
}

void JoinReducer::probe(JoinIndex& index, Section section, std::size_t rows, VisitBatch visit) {
  const PackedRows& packed = rows_of(section);
  columns_.resize(packed.width());
  for (std::size_t i = 0; i < packed.width(); ++i)
    columns_[i] = float32_runs_.unpack(i, packed.row(0) + i, packed.width(), rows, buffers_[i]);
  float32_runs_.cut({rows, columns_, origin_}, [&](const io::Batch& run) {
    run.rows == rows ? index.probe(run, packed, visit) : index.probe(run, 0, visit);
  });
}

void JoinReducer::absorb(Section section, ByteReader& block) {
  const std::size_t rows = decode(section, block);
  if (section == right_section) return index_.add(right_, rows);
  probe(index_, section, rows, *visit_);
}

void JoinReducer::scatter(Section section, ByteReader& block, Buckets& into) {
  const std::size_t rows = decode(section, block);
  Buckets::Lists lists;
  choose_buckets(index_.keys(), rows_of(section), rows, section, into, lists);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t size = record_starts_[row + 1] - record_starts_[row];
    detail::copy_padded(into.store().append(lists[row], size), record_starts_[row], size);
  }
}

// The right rows of one key do not fit, so this is a block nested loop join.
bool JoinReducer::finish_in_passes(Replay replay) {
  const JoinKind kind = index_.spec().kind;
  if (!index_.spec().multiplies()) return false;
  join_in_chunks(replay);
  if (kind != JoinKind::inner) emit_unmatched(left_section, replay);
  if (kind == JoinKind::full) emit_unmatched(right_section, replay);
  return true;
}

void JoinReducer::probe_all(JoinIndex& index, Section section, Replay replay, VisitBatch visit) {
  replay(section, [&](std::string_view records) {
    for (ByteReader block(records); !block.done();) {
      memory_.check();
      probe(index, section, decode(section, block), visit);
    }
  });
}

void JoinReducer::join_in_chunks(Replay replay) {
  JoinSpec inner = index_.spec();
  inner.kind = JoinKind::inner;
  JoinIndex chunk(inner);
  detail::Charge charge(memory_);
  const auto join_chunk = [&] {
    charge.set(chunk.bytes());
    probe_all(chunk, left_section, replay, [&](const io::Batch& batch) {
      memory_.check();
      (*visit_)(batch);
    });
    chunk.clear();
  };
  replay(right_section, [&](std::string_view records) {
    add_records(chunk, records, right_);
    if (chunk.bytes() > std::min(memory_.budget().working_set(), most_chunk_bytes)) join_chunk();
  });
  if (chunk.keys().size() > 0) join_chunk();
}

void JoinReducer::emit_unmatched(Section section, Replay replay) {
  const JoinSpec& spec = index_.spec();
  JoinSpec anti{.kind = JoinKind::anti,
                .key_names = spec.key_names,
                .left_width = width_of(spec, section),
                .right_width = spec.keys()};
  for (const auto& [left, right, float32] : spec.outputs) {
    const auto own = section == left_section ? left
                     : right                 ? std::optional(spec.keys() + *right)
                                             : std::nullopt;
    anti.outputs.push_back({.left = own, .float32 = float32});
  }
  JoinIndex keys(anti);
  const Section other = section == left_section ? right_section : left_section;
  replay(other, [&](std::string_view records) { add_records(keys, records, rows_of(other)); });
  probe_all(keys, section, replay, *visit_);
}

std::string JoinReducer::too_large(const std::string& limit) const {
  return fmt::format("one row of a joined table needs more than {}, half of a rank's memory budget: raise {}",
                     limit, detail::setting("memory"));
}

}  // namespace fanin::table
