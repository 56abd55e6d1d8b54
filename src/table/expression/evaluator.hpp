#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/expression/program.hpp"

namespace fanin::table::expression {

/// Runs a program on batches. Kernels compute all rows, both branches of an `if` included. A row that fails
/// carries its fault along instead of throwing, until an `if` discards it or a filter or an output needs it.
class Evaluator final : private io::Origin {
 public:
  explicit Evaluator(Program program);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// `batch` has the program's requests. Calls `visit` with the outputs, unless no row passes.
  void run(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit);

 private:
  struct Fault {
    std::size_t step;
    std::string_view reason;  ///< Empty if the first value is of the wrong kind.
    std::array<Value, 4> values;
  };
  struct Slot {
    StepColumn values;
    std::vector<StepColumn*> arguments;
    std::vector<std::uint32_t> faults;  ///< Empty, or for each row 0 or 1 plus an index into `faults_`.

    /// Makes the rows that have a fault missing.
    void blank_faults(std::size_t rows);
  };

  void start_file();
  void compute(std::size_t index, std::size_t rows);
  /// Points the step at its arguments, with literals rounded where they meet float32 values. Returns whether
  /// all are float32 then.
  bool round_literals(std::size_t index);
  /// Does that if the step's function asks for it. Returns whether its result is float32.
  bool settle_float32(std::size_t index);
  void inherit_faults(std::size_t index, std::size_t rows);
  void refuse_kinds(std::size_t step, std::size_t rows);
  void add_fault(std::size_t row, const Fault& fault);
  void raise_faults(std::size_t step) const;
  std::string describe(const Fault& fault) const;
  void filter(const Segment& segment);

  const std::string& path() const override { return input_->origin.path(); }
  std::string locate(std::size_t row) const override;
  std::string not_a_number(std::string_view cell) const override { return input_->origin.not_a_number(cell); }
  const io::CellFormat& cell_format() const override { return input_->origin.cell_format(); }
  std::vector<Value> attribute(const std::string& path) const override {
    return input_->origin.attribute(path);
  }
  bool is_float32_attribute(const std::string& path) const override {
    return input_->origin.is_float32_attribute(path);
  }
  Value column_attribute(std::size_t column, const std::string& name) const override;

  Program program_;
  std::vector<Slot> slots_;
  std::vector<io::Column> outputs_;
  std::vector<Failure> failures_;
  std::vector<Fault> faults_;
  std::size_t file_faults_ = 0;      ///< The first of `faults_` belong to the steps that are per file.
  std::optional<std::string> file_;  ///< For which those were computed.

  const io::Batch* input_ = nullptr;
  std::size_t rows_ = 0;
  std::array<std::uint32_t, io::batch_rows> kept_{};  ///< The input's rows, once `rows_` is fewer than all.
  std::array<std::uint32_t, io::batch_rows>
      passing_{};  ///< Those of `rows_` that the last filter let through.
};

}  // namespace fanin::table::expression
