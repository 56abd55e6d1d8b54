#pragma once

#include <span>
#include <vector>

#include "table/expression/step_column.hpp"
#include "table/groupby/key_map.hpp"
#include "table/join/join_spec.hpp"
#include "table/rows/float32_runs.hpp"

namespace fanin::table {

/// The hash table of a join: rows of the right side by their keys, and the matching of left rows against
/// them.
class JoinIndex {
 public:
  explicit JoinIndex(JoinSpec spec);

  const JoinSpec& spec() const { return spec_; }
  const KeyMap& keys() const { return keys_; }
  std::size_t bytes() const;
  /// About how many bytes it takes for so many rows of the right side, which have so many when they are
  /// encoded.
  static std::uint64_t estimate(const JoinSpec& spec, std::uint64_t rows, std::uint64_t encoded_bytes);
  void clear();

  /// Adds rows of the right side, and copies their text. Not after `probe`.
  void add(const PackedRows& rows, std::size_t count);

  /// Passes the result for a batch of the left side to `visit`. Its keys may be looked up directly, in up to
  /// a quarter of `budget`.
  void probe(const io::Batch& left, std::size_t budget, VisitBatch visit);
  /// The same for rows that are also at hand as `packed`. It takes no further memory.
  void probe(const io::Batch& left, const PackedRows& packed, VisitBatch visit);
  /// For a full join, after all probes: the result for the right rows that found no partner.
  void unmatched_rows(const io::Origin& origin, VisitBatch visit);

 private:
  /// Row 0 holds only missing values, and stands for no partner.
  using Row = std::uint32_t;

  /// The origin of rows that were picked from a batch.
  struct PickedOrigin final : io::ForwardingOrigin {
    const std::uint32_t* rows = nullptr;
    std::string locate(std::size_t row) const override { return input->locate(rows[row]); }
  };

  PackedValue kept(PackedValue value);
  void match(const io::Batch& left, VisitBatch visit);
  void forget_missing_keys(const io::Batch& left);
  void match_many(const io::Batch& left, VisitBatch visit);
  [[noreturn]] void refuse_lookup(const io::Batch& left, std::size_t row) const;
  void gather_right_rows(std::size_t count);
  /// Hands on `count` pairs from `left_rows_` and `right_rows_`. Null stands for no left side.
  void emit(const io::Batch* left, std::size_t count, bool all_left_rows, const io::Origin& origin,
            VisitBatch visit);

  JoinSpec spec_;
  std::size_t width_;  ///< Of the right side's columns after the keys.
  KeyMap keys_;
  detail::LargeVector<PackedValue> values_;
  std::vector<detail::ByteBuffer> far_chunks_;
  std::size_t far_bytes_ = 0;
  Row rows_ = 1;
  // Until a key repeats, group g is row g + 1, and these stay empty.
  detail::LargeVector<Row> last_rows_;  ///< By group.
  detail::LargeVector<Row> next_rows_;  ///< By row. A group's rows form a ring.
  std::vector<bool> repeated_;          ///< By group, for a lookup in which a key repeats.
  std::vector<bool> matched_;           ///< By group, for a full join.

  std::array<Group, detail::batch_rows> groups_{};
  std::array<std::uint32_t, detail::batch_rows> left_rows_{};
  std::array<Row, detail::batch_rows> right_rows_{};
  PackedRows scratch_keys_;
  PackedRows gathered_;
  std::vector<expression::StepColumn> buffers_;
  std::vector<io::Column> columns_;
  PickedOrigin picked_origin_;
  Float32Runs float32_runs_;
};

}  // namespace fanin::table
