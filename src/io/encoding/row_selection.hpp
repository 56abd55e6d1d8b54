#pragma once

#include <vector>

#include "io/encoding/flatten.hpp"

namespace fanin::io {

/// Some rows of an encoded batch. The columns that it takes from them keep their encodings, as far as the
/// choice of rows allows.
class RowSelection final : public ForwardingOrigin {
 public:
  /// Holds what `take` copies of one column.
  struct Buffers {
    detail::ByteBuffer kinds;
    detail::ByteBuffer numbers;
    detail::ByteBuffer wides;
    detail::ByteBuffer texts;
    detail::ByteBuffer codes;
    Column kept;  ///< The last result, which serves again if its stamp recurs.
  };

  /// Chooses the rows in which `condition`, a column of numbers, is neither 0 nor missing.
  void choose(const Batch& batch, const Column& condition);

  std::size_t rows() const { return rows_; }
  /// The chosen rows, with columns that `take` has given. This is their origin.
  Batch batch(std::span<const Column> columns) const {
    return {rows_, columns, *this, {run_ends_, run_length_}};
  }
  /// A column of the input, cut down to the chosen rows. It may point into `column`.
  Column take(const Column& column, Buffers& buffers) const;

  std::string locate(std::size_t row) const override;

 private:
  /// Consecutive rows or entries.
  struct Range {
    std::uint32_t first;
    std::uint32_t count;
  };
  /// Rising positions in an array: as ranges if those are long, and otherwise one by one.
  struct Positions {
    std::vector<Range> ranges;
    std::vector<std::uint32_t> list;
    std::size_t count = 0;

    void clear();
    void add(std::size_t first, std::size_t size);
    /// Changes to the form that is faster to copy by.
    void settle();
    template <class T>
    const T* gather(const T* items, detail::ByteBuffer& into) const;
    Column gather(const Column& column, Buffers& buffers) const;
  };

  void find_true(const Column& column, const Runs& runs, std::size_t count, Positions& found);
  void choose_runs(const Runs& runs);
  void choose_in_cycle(const Runs& runs);
  void shorten_runs(const Runs& runs);

  Encoding encoding_ = Encoding::flat;  ///< Of the condition.
  std::uint64_t stamp_ = 0;             ///< Of the choice.
  std::size_t rows_ = 0;
  Positions chosen_rows_;
  Positions chosen_runs_;
  Positions chosen_in_cycle_;
  std::vector<std::uint32_t> run_ends_;
  std::uint32_t run_length_ = 0;
  std::uint32_t input_run_length_ = 0;
  /// For each chosen row, its place in the cycle. It is made when a cycle must become a dictionary.
  mutable std::vector<std::uint32_t> cycle_codes_;
  ColumnFlattener flatten_;
};

}  // namespace fanin::io
