#pragma once

#include <array>

#include "table/expression/encoded_evaluator.hpp"

namespace fanin::table::expression {

/// Runs a program on batches.
class Evaluator final : private io::ForwardingOrigin {
 public:
  explicit Evaluator(Program program)
      : steps_(std::move(program)), outputs_(steps_.program().outputs.size()) {}

  /// `batch` has the columns that the program requests. Calls `visit` with the outputs of the rows that pass,
  /// if there are any. Input and output may be encoded.
  void run(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit);

 private:
  void run_plain(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit);
  void filter(const Segment& segment);

  std::string locate(std::size_t row) const override;
  Value column_attribute(std::size_t column, const std::string& name) const override;

  Steps steps_;
  std::optional<EncodedEvaluator> encoded_;
  io::BatchFlattener flatten_;
  std::vector<io::Column> outputs_;

  std::size_t rows_ = 0;
  bool has_all_rows_ = true;
  std::array<std::uint32_t, io::batch_rows> kept_{};  ///< The input's rows, once `rows_` is fewer than all.
  std::array<std::uint32_t, io::batch_rows>
      passing_{};  ///< Those of `rows_` that the last filter let through.
};

}  // namespace fanin::table::expression
