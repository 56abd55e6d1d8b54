#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fanin/detail/combine/map_side.hpp"
#include "io/encoding/flatten.hpp"
#include "table/groupby/row_counts.hpp"

namespace fanin::table {

/// Some rows of borrowed columns.
struct RowsView {
  std::size_t count;
  std::span<const io::Column> columns;
};

/// The engine's hash aggregation for columns that are known only at run time.
///
/// In the values' section a record is the values of the keys and of the inputs. In the combiners' section it
/// is the values of the keys, a size, and the encoded states, the holistic ones first. A group's values may
/// fill several records, of which only the last has the bounded states.
class Aggregator final : public detail::CombineState {
 public:
  /// `last_key` is how the last key column is compared.
  Aggregator(std::size_t keys, AggregateSet aggregates, Equality last_key = Equality::as_key);

  const AggregateSet& aggregates() const { return aggregates_; }

  /// The map side. The columns are the keys, then the aggregates' inputs.
  void add(const RowsView& rows, detail::MapSide& side);
  /// Writes finished groups of another set of the query's states to the buckets, as `drain` does its own. The
  /// keys may be dictionaries.
  void add_groups(std::span<const io::Column> keys, std::span<const Group> groups, AggregateSet& states,
                  detail::Buckets& into);
  /// The reduce side. `sink` gets the keys, then the aggregates' results.
  void reduce(detail::Buckets& buckets, int partition, detail::FunctionRef<void(const RowsView&)> sink);

  /// A batch of records. Row i of `rows` starts with the key of the record from `bounds[i]` to `bounds[i +
  /// 1]`.
  struct Records {
    const PackedRows& rows;
    std::span<const char* const> bounds;
  };
  /// Takes a batch of records from the block, but does not absorb them. The result lasts until the next call.
  Records read_records(detail::Section section, detail::ByteReader& block) {
    return {packed_, {record_starts_.data(), decode(section, block) + 1}};
  }
  /// Adds groups that have no rows yet.
  void add_keys(const PackedRows& keys, std::span<Group> groups) { map_.look_up(keys, groups); }

  std::size_t groups() const override { return map_.size(); }
  std::size_t bytes() const override;
  void clear() override;
  /// About so many rows will be added, and shuffling them needs no network. Call it before `limits`.
  void expect_local_rows(std::uint64_t rows) { local_rows_ = rows; }
  detail::CombineLimits limits(const detail::Budget& budget) const override;
  void drain(detail::Buckets& into) override;
  void absorb(detail::Section section, detail::ByteReader& block) override;
  void scatter(detail::Section section, detail::ByteReader& block, detail::Buckets& into) override;
  void finish() override;
  bool finish_in_passes(Replay replay) override;
  std::string too_large(const std::string& limit) const override;

 private:
  void update(std::span<State* const> states, const GroupedBatch& rows);
  /// Decodes a batch into `packed_`, and notes where its records and their states start.
  std::size_t decode(detail::Section section, detail::ByteReader& block);
  void merge(std::span<Group> groups);
  /// Writes the records of a group whose key is a row of `packed_`.
  void write_group(std::size_t row, Group group, AggregateSet& states, detail::Buckets& into,
                   std::size_t list);
  void choose_lists(std::size_t rows, detail::Section section, detail::Buckets& into,
                    detail::Buckets::Lists& lists) const;

  std::size_t keys_;
  AggregateSet aggregates_;
  RowCounts* row_counts_ = aggregates_.find_state<RowCounts>(no_input);
  Equality last_key_;
  std::uint64_t local_rows_ = 0;  ///< 0 if it is unknown.
  KeyMap map_;
  PackedRows packed_;
  std::array<Group, detail::batch_rows> groups_;
  std::array<const char*, detail::batch_rows + 1> record_starts_;
  std::vector<detail::ByteReader> encoded_states_;
  detail::ByteBuffer record_states_;
  std::vector<io::ColumnFlattener> key_flatteners_;
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
  std::optional<detail::FunctionRef<void(const RowsView&)>> sink_;
  detail::Memory* memory_ = nullptr;  ///< During `reduce`.
};

}  // namespace fanin::table
