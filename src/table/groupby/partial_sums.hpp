#pragma once

#include <array>
#include <memory>
#include <vector>

#include "table/groupby/fixed_point.hpp"
#include "table/groupby/group_storage.hpp"
#include "table/groupby/lookahead.hpp"

namespace fanin::table {

class RowCounts;
class Sums;
struct GroupedBatch;

/// Adds a row to all of a query's sums and to its count in one loop, with plain integer additions.
///
/// Each group has a few 64-bit words side by side: one for a sum of integers, and two for a sum of floats, in
/// fixed point. The top bits of the first word count the rows. When that count overflows, after 2,048 rows,
/// the group's words move to the exact `Sums`. No other word can overflow before then, so none needs a test.
class PartialSums {
  struct Table;

 public:
  /// The words of one input's integers or floats.
  struct Account {
    Sums& sums;
    io::Kind kind;
    FloatCut cut;
    Table* table = nullptr;
    std::size_t word = 0;  ///< The first.
  };

  explicit PartialSums(RowCounts& counts) : counts_(counts) {}

  std::size_t bytes() const;
  void clear();
  /// For groups that are the places of a dense array: about so many rows will come, and they may be far more
  /// than the cache holds.
  void expect_dense(std::uint64_t rows) { dense_rows_ = rows; }

  /// Starts a batch. Returns false if the groups have too few rows each to pay for their words, or are too
  /// many.
  bool start(const GroupedBatch& rows);
  /// Takes the column's cells of the account's kind, unless they do not fit its words. The column must last
  /// until `finish_batch`.
  bool add(Account& account, const io::Column& column, const GroupedBatch& rows);
  /// Returns whether it has counted the rows.
  bool finish_batch(const GroupedBatch& rows, Lookahead& lookahead);
  /// Moves all that it holds to the sums and the counts.
  void flush(GroupStorage& storage);

 private:
  static constexpr std::size_t most_words = 8;
  using Addends = std::array<const std::int64_t*, most_words>;
  using WordBatch = std::array<std::int64_t, detail::batch_rows>;

  struct Table {
    std::vector<Account*> accounts;
    std::size_t width = 0;  ///< Words in a group.
    /// With very few groups, the distance in groups between four copies of them. Using the copies round-robin
    /// breaks the dependency between additions.
    std::size_t copy_stride = 0;
    std::uint64_t rows = 0;  ///< Since the last flush.
    detail::LargeVector<std::uint64_t> words;
  };

  bool open(Account& account, GroupStorage& storage);
  bool cut(Account& account, const double* values, bool may_miss, const GroupedBatch& rows, WordBatch* into);
  void scatter(Table& table, const Addends& addends, const GroupedBatch& rows, Lookahead& lookahead);
  template <std::size_t Width, bool IsLarge>
  void scatter_rows(Table& table, Addends addends, const GroupedBatch& rows, Lookahead& lookahead);
  void flush(Table& table, GroupStorage& storage);
  /// Hands on the words of some consecutive groups. `carried` rows are to be added to the count of each.
  void hand_on(const Table& table, const std::uint64_t* words, Group first, std::size_t groups,
               std::uint64_t carried, GroupStorage& storage);

  RowCounts& counts_;
  std::uint64_t dense_rows_ = 0;
  std::uint64_t rows_ = 0;                       ///< Since `clear`.
  Table shared_;                                 ///< The first accounts, and the count of rows.
  std::vector<std::unique_ptr<Table>> further_;  ///< One for each account beyond those.
  Addends addends_{};                            ///< The batch's, for `shared_`. Null stands for zeros.
  std::vector<WordBatch> buffers_;               ///< For `shared_`, and then two for any further table.
};

}  // namespace fanin::table
