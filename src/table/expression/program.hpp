#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/expression/formulas.hpp"

namespace fanin::table::expression {

/// Loads a column, or runs a kernel on earlier steps.
struct Step {
  Function function;
  std::vector<std::size_t> arguments;
  std::optional<std::size_t> request;  ///< The column to load.
  unsigned refused = 0;                ///< The kinds of cell that are an error for its consumer.
  std::string label;
  bool per_file = false;  ///< The same in all rows of a file.
  bool literal = false;   ///< It is computed from literals alone, or chooses among such values.
};

/// The steps between two filters. They see only the rows that passed the earlier filter.
struct Segment {
  std::vector<std::size_t> steps;
  std::optional<std::size_t> filter;  ///< The last segment has none.
  std::vector<std::size_t> carried;   ///< Steps so far that a later segment uses.
};

/// A compiled expression: what to read and compute, and in which order. Each value is computed as late as
/// possible, and only if it is used.
struct Program {
  std::vector<io::ColumnRequest> requests;
  std::vector<Step> steps;
  std::vector<Segment> segments;
  std::vector<std::size_t> outputs;
  std::size_t encoded_bytes = 8 << 20;  ///< The memory limit for one encoded batch's values.
};

struct OutputRequest {
  std::size_t formula;
  io::Reading reading;
  bool decoded_time;
};

Program make_program(const Formulas& formulas, const std::vector<std::size_t>& conditions,
                     const std::vector<OutputRequest>& outputs);

}  // namespace fanin::table::expression
