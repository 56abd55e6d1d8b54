#pragma once

#include <array>
#include <optional>

#include "fanin/detail/combine/aggregation_state.hpp"
#include "table/join/join_index.hpp"

// A join's rows in hash buckets. A record is a row's packed values.

namespace fanin::table {

inline constexpr detail::Section left_section = detail::Section::first;
inline constexpr detail::Section right_section = detail::Section::second;

/// Writes one side's batches as records, without the rows that can have no effect because a key is missing.
class JoinRouter {
 public:
  JoinRouter(const JoinSpec& spec, detail::Section section);

  // Both return how many rows they have written.

  std::size_t add(const io::Batch& batch, detail::Buckets& buckets);
  /// All to one list.
  std::size_t add(const io::Batch& batch, detail::BlockStore& store, std::size_t list);

 private:
  void pack(const io::Batch& batch);
  template <class ListOf>
  std::size_t write(const io::Batch& batch, detail::BlockStore& store, ListOf list_of);

  std::size_t key_count_;
  detail::Section section_;
  bool keeps_missing_keys_;
  KeyMap hasher_;
  PackedRows packed_;
};

/// The reduce side of a shuffled join.
class JoinReducer final : public detail::ReduceState {
 public:
  JoinReducer(const JoinSpec& spec, ResultOrigin origin, detail::Memory& memory);

  void reduce(detail::Buckets& buckets, int partition, VisitBatch visit);

  std::size_t groups() const override { return index_.keys().size(); }
  std::size_t bytes() const override { return index_.bytes(); }
  void clear() override { index_.clear(); }
  detail::Section start(std::uint64_t /*first_bytes*/, std::uint64_t /*second_bytes*/) override {
    return right_section;
  }
  void absorb(detail::Section section, detail::ByteReader& block) override;
  void scatter(detail::Section section, detail::ByteReader& block, detail::Buckets& into) override;
  void finish() override { index_.unmatched_rows(origin_, *visit_); }
  bool finish_in_passes(Replay replay) override;
  std::string too_large(const std::string& limit) const override;

 private:
  PackedRows& rows_of(detail::Section section) { return section == left_section ? left_ : right_; }
  /// Decodes a batch of records, and returns how many.
  std::size_t decode(detail::Section section, detail::ByteReader& block);
  /// Probes `index` with the rows that were decoded last.
  void probe(JoinIndex& index, detail::Section section, std::size_t rows, VisitBatch visit);
  void probe_all(JoinIndex& index, detail::Section section, Replay replay, VisitBatch visit);
  void join_in_chunks(Replay replay);
  /// The rows of one side that have no partner, with missing values for the other.
  void emit_unmatched(detail::Section section, Replay replay);

  static constexpr std::size_t most_chunk_bytes = 64 << 20;

  JoinIndex index_;
  ResultOrigin origin_;
  detail::Memory& memory_;
  PackedRows left_;
  PackedRows right_;
  std::array<const char*, detail::batch_rows + 1> record_starts_{};
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
  Float32Runs float32_runs_;
  std::optional<VisitBatch> visit_;
};

/// Decodes a batch of records, and returns how many. `starts`, unless it is null, gets where each record
/// starts, and where the last one ends.
std::size_t decode_rows(detail::ByteReader& block, PackedRows& into, const char** starts);

/// Adds a block of the right side's records to an index.
void add_records(JoinIndex& index, std::string_view records, PackedRows& scratch);

}  // namespace fanin::table
