#pragma once

#include <functional>
#include <string>

#include "fanin/detail/dataset/node.hpp"
#include "fanin/numeric_options.hpp"
#include "table/columns.hpp"

// stats, logreg and kmeans, from their input to their results. All are collective, and rank 0 prints their
// warnings.

namespace fanin::table {

/// Gives a node of batches with the requested columns, which can be computed once.
using OpenInput = std::function<detail::NodePtr(const Requests&)>;
/// An input of a job, and each rank's budget, which the job must know before it opens a wide table.
struct JobInput {
  OpenInput open;
  std::uint64_t budget;
};
/// Gives the folder in which a job saves its iterations, or an empty string. Call it after opening the input.
using CheckpointFinder = std::function<std::string()>;

/// A small table that every rank has. It owns its values.
struct NumericResult {
  std::size_t rows;
  std::function<io::Value(std::size_t row, std::size_t column)> cell;  ///< Its text is not padded.
  std::string summary;
};

/// A row for each column: its name, count, missing, mean, std, min and max.
NumericResult column_statistics(const JobInput& input, const Columns& columns, std::optional<int> depth);
/// A row for each column: its name, and its correlation with each, over the rows that have both.
NumericResult correlation_matrix(const JobInput& input, const Names& names, std::optional<int> depth);
/// A row for each feature and the intercept: its name and its coefficient.
NumericResult logreg(const JobInput& table, const Names& features, const LogregOptions& options,
                     const CheckpointFinder& find_checkpoint);
/// A row for each cluster: its number, its size and its centre. `init.open` may be empty.
NumericResult kmeans(const JobInput& table, const Names& features, const KmeansOptions& options,
                     const JobInput& init, const CheckpointFinder& find_checkpoint);

/// Rank 0 prints it.
inline void warn(detail::Runtime& runtime, const std::string& text) {
  if (runtime.comm.rank() == 0) runtime.note("warning: " + text);
}

}  // namespace fanin::table
