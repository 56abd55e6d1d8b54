#pragma once

#include "table/groupby/aggregator.hpp"
#include "table/groupby/dense_index.hpp"
#include "table/groupby/row_counts.hpp"

namespace fanin::table {

/// A query's states for groups that are numbered by their places in a dense array.
class DenseStates {
 public:
  /// The most groups in one record, so that it is well below a page.
  static constexpr std::size_t record_groups = 256;

  explicit DenseStates(const GroupByQuery& query);

  AggregateSet aggregates;
  GroupStorage storage{0};
  RowCounts& rows;  ///< A place holds a group if this is not 0.

  std::size_t bytes() const;
  /// Empties all places, and makes room for so many.
  void reset(std::size_t places);
  /// The new places are empty.
  void grow_to(std::size_t places);
  void finish();

  /// Lists the groups as `DenseLayout::moves_to` does. After `finish`.
  void moves(const DenseLayout& from, const DenseLayout& to, const DenseLayout::Recoding& recoding,
             DenseLayout::VisitMoves visit);
  /// Adds a record of some groups, which `import_record` merges into the places `to`, less its `first_place`.
  void export_record(std::span<const Group> from, std::span<const Group> to, detail::ByteBuffer& out) const;
  void import_record(detail::ByteReader& in, Group first_place);
};

/// The map side of a group-by whose keys are the axes of a small enough array: a grid's coordinates, bins,
/// dictionary codes or integers in a narrow range. The groups that it cannot keep go to the hash aggregator's
/// buckets.
class DenseAggregator {
 public:
  /// Whether it can compute all of the query's aggregates.
  static bool suits(const GroupByQuery& query);

  /// `expected_rows` is about how many rows this rank will add. `hashed` is for the same query.
  DenseAggregator(const GroupByQuery& query, std::uint64_t expected_rows, Aggregator& hashed,
                  detail::Buckets& buckets);

  /// The columns are the keys, then the aggregates' inputs. Returns false if it leaves the batch to be
  /// hashed.
  bool add(const io::Batch& batch);
  /// Empties its groups into the buckets, by their keys' hashes.
  void drain();
  bool has_drained() const { return has_drained_; }

  const DenseIndex& index() const { return index_; }
  DenseStates& states() { return states_; }

 private:
  bool make_room(const io::Batch& batch);
  bool try_to_fit(const io::Batch& batch);
  void update(const io::Batch& inputs, const BatchGroups& groups);
  /// Returns the number of groups.
  std::size_t drain_groups();

  std::size_t keys_;
  std::uint64_t expected_rows_;
  Aggregator& hashed_;
  detail::Buckets& buckets_;
  detail::Charge charge_;
  DenseIndex index_;
  DenseStates states_;
  std::size_t most_bytes_;
  std::size_t place_bytes_;  ///< The most that the states keep in a place, but for rare values.
  std::uint64_t rows_ = 0;
  bool given_up_ = false;
  bool has_drained_ = false;

  std::vector<State*> by_row_;  ///< The states that have no vector loop for this batch.
  io::BatchFlattener flatten_;
  Lookahead lookahead_;
};

/// The keys of some places of a dense array, as encoded columns.
class DenseKeys {
 public:
  /// `dictionaries` has the values of each axis that has any. The columns last until the next call.
  std::span<const io::Column> at(const DenseLayout& layout, std::span<const io::Column> dictionaries,
                                 std::span<const Group> places);
  /// An axis's element of `dictionaries`.
  static io::Column dictionary_of(const KeyAxis& axis);

 private:
  std::vector<io::Column> columns_;
  std::vector<std::vector<std::uint32_t>> positions_;
  std::vector<std::vector<io::Number>> integers_;
};

}  // namespace fanin::table
