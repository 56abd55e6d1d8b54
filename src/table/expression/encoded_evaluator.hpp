#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "io/encoding/row_selection.hpp"
#include "table/expression/bin_codes.hpp"
#include "table/expression/steps.hpp"

namespace fanin::table::expression {

/// Runs a program on encoded batches without flattening them. If a step's arguments share an encoding, it is
/// computed once for each entry, and cached while their stamps stay the same. The other steps run together on
/// one slice of rows at a time. The operands of an `and` filter in sequence, so that each keeps its encoding.
class EncodedEvaluator {
 public:
  explicit EncodedEvaluator(Steps& steps);

  /// Returns the outputs for the rows that pass, which may be none. Returns nothing, for the caller to use
  /// the plain evaluator, if the results would be too large or a value has a fault: no row may actually need
  /// that value.
  std::optional<io::Batch> run(const io::Batch& batch);

 private:
  /// A step in the current batch.
  struct Result {
    bool ready = false;  ///< `column` has its values. Otherwise they are flat, and are computed when needed.
    io::Column column;
    std::uint64_t mark = 0;  ///< Of the last walk that came by.

    io::ColumnStore store;
    std::uint64_t stored_stamp = 0;
    io::ColumnFlattener flatten;
    std::optional<BinCodes> bins;
    std::size_t binned = 0;  ///< The step that `bins` takes.
  };
  struct Filter {
    std::size_t step;
    io::RowSelection selection;
    std::deque<std::pair<std::size_t, io::RowSelection::Buffers>> buffers;  ///< By step.
  };

  void add_filters(std::size_t step);
  bool start(const io::Batch& batch);
  bool filter(Filter& filter);
  /// Makes these steps ready.
  bool finish(std::span<const std::size_t> steps);
  /// Makes a step ready if it has an encoding or a stamp, and likewise all that it needs.
  bool compute_encoded(std::size_t step, std::uint64_t mark);
  /// The encoding and the stamp of a step's result, if it has either.
  std::optional<io::Column> form_of(std::size_t step) const;
  bool code_bins(std::size_t step);
  bool compute_flat(std::span<const std::size_t> wanted);
  /// Runs `steps` in order on the rows or entries of `form`, and stores the results of `kept`.
  bool compute(std::span<const std::size_t> steps, std::span<const std::size_t> kept, const io::Column& form);
  /// Calls `visit` for each step that the remaining filters and the outputs need, and for its arguments if
  /// that returns true.
  void each_needed(detail::FunctionRef<bool(std::size_t)> visit);
  bool take_memory(std::size_t bytes);
  io::Batch rows() const { return {rows_, outputs_, *origin_, runs_}; }

  Steps& steps_;
  const Program& program_;
  std::vector<Result> results_;
  std::deque<Filter> filters_;
  std::uint64_t marks_ = 0;
  bool too_large_ = false;

  // The current batch, after the filters so far.
  std::size_t rows_ = 0;
  io::Runs runs_;
  const io::Origin* origin_ = nullptr;
  std::size_t next_filter_ = 0;
  std::size_t bytes_ = 0;
  std::vector<io::Column> outputs_;
};

}  // namespace fanin::table::expression
