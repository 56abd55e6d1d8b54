#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/expression/program.hpp"

namespace fanin::table::expression {

/// Runs a program's steps one at a time, on up to `batch_rows` plain values each. Kernels compute all rows,
/// including both branches of an `if`. A row that fails does not throw, but propagates a fault. An `if` may
/// discard the fault. It is raised only when a filter or an output needs the value.
class Steps {
 public:
  explicit Steps(Program program);
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;

  const Program& program() const { return program_; }
  const io::Column& column(std::size_t step) const { return slots_[step].values.column(); }

  /// Starts a batch. In a new file, it computes the steps that are per file.
  void start(const io::Origin& origin);
  /// It changes with the file.
  std::uint64_t file_stamp() const { return file_stamp_; }

  /// Sets a step's values to this column, or to some of its rows.
  void show(std::size_t step, const io::Column& column, std::size_t rows);
  void gather(std::size_t step, const io::Column& column, Selection rows);
  /// Drops a step's other rows.
  void keep(std::size_t step, Selection rows);
  /// Runs a step's kernel on the values that its arguments have.
  void compute(std::size_t step, std::size_t rows);
  void compute_with(const Kernel& kernel, std::size_t step, std::size_t rows);

  /// In any step, since `start`.
  bool has_faults() const { return !faults_.empty(); }
  bool has_fault(std::size_t step, std::size_t row) const {
    return !slots_[step].faults.empty() && slots_[step].faults[row] != 0;
  }
  /// Throws for the first of a step's rows that has a fault. `place` locates it.
  void raise_faults(std::size_t step, std::size_t rows, const io::Origin& place) const;

 private:
  struct Fault {
    std::size_t step;
    std::string_view reason;  ///< Empty if the first value is of the wrong kind.
    std::array<Value, 4> values;
  };
  struct Slot {
    StepColumn values;
    std::vector<StepColumn*> arguments;
    /// Empty, or for each row: 0 for none, else 1 + an index into `faults_`.
    std::vector<std::uint32_t> faults;

    /// Makes the rows that have a fault missing.
    void blank_faults(std::size_t rows);
  };

  /// Turns values that are invalid for the step's consumer into faults.
  void settle(std::size_t step, std::size_t rows);
  /// Binds the step to its arguments, and rounds literals that are compared with float32 values. Returns
  /// whether all arguments are then float32.
  bool round_literals(std::size_t index);
  /// Does that if the step's function asks for it. Returns whether its result is float32.
  bool settle_float32(std::size_t index);
  void inherit_faults(std::size_t index, std::size_t rows);
  void refuse_kinds(std::size_t step, std::size_t rows);
  void add_fault(std::size_t row, const Fault& fault);
  std::string describe(const Fault& fault) const;

  Program program_;
  std::vector<Slot> slots_;
  std::vector<Failure> failures_;
  std::vector<Fault> faults_;
  std::size_t file_faults_ = 0;      ///< The first of `faults_` belong to the steps that are per file.
  std::optional<std::string> file_;  ///< For which those were computed.
  std::uint64_t file_stamp_ = 0;
  const io::Origin* origin_ = nullptr;
};

}  // namespace fanin::table::expression
