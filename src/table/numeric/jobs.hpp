#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/io/output.hpp"
#include "fanin/io/source.hpp"

// stats, logreg and kmeans, from a table to their results. All are collective, and rank 0 prints their
// warnings.

namespace fanin::detail {
class Session;
}

namespace fanin::table {

struct NumericOptions {
  /// All, if there are none. An N x k column's name stands for its components.
  std::vector<std::string> columns;
  std::vector<std::string> ignore;
  int depth = 2;  ///< Of the tree along which partitions merge.
};

struct ModelOptions : NumericOptions {
  /// Leaves out a row with a missing value, which otherwise stops the job.
  bool drop_missing = false;
  /// A folder, if the job is to be resumable. The caller removes it once the result is safe.
  std::string checkpoint;
};

struct LogisticOptions {
  /// The loss is the sum of the rows' log losses, plus this times half the squared coefficients.
  double l2 = 1;
  /// For the steepest slope of the mean loss, in terms of standardised features.
  double tolerance = 1e-7;
  std::int64_t most_iterations = 1000;
};

struct LogregOptions {
  std::string label;
  /// The label that counts as 1, while all others count as 0. Without it, labels must be 0 or 1.
  std::optional<std::string> positive;
  LogisticOptions fit;
};

struct KmeansOptions {
  static constexpr std::int64_t most_clusters = 10'000;

  std::int64_t clusters = 0;        ///< 0 for as many as `start` has rows.
  io::TableFiles* start = nullptr;  ///< Centres to start from.
  std::int64_t seed = 1;
  double tolerance = 1e-4;
  std::int64_t most_iterations = 300;
};

/// A small table that every rank has. It owns its values.
struct NumericResult {
  /// Of columns with one name, the earlier ones get a "_" added.
  NumericResult(std::vector<io::OutputColumn> columns, std::size_t rows,
                std::function<io::Value(std::size_t row, std::size_t column)> cell, std::string summary);

  std::vector<io::OutputColumn> header;
  std::size_t rows;
  std::function<io::Value(std::size_t row, std::size_t column)> cell;  ///< Its text is not padded.
  std::string summary;  ///< For a closing line, such as "1,000 rows, 5 columns".

  /// Passes the rows on, in batches that are small enough for the memory that the job has asked for.
  void each_batch(detail::FunctionRef<void(std::size_t rows, std::span<const io::Column>)> visit) const;
};

using SessionPtr = std::shared_ptr<detail::Session>;

/// A row for each column: its count, missing, mean, std, min and max.
NumericResult column_statistics(const SessionPtr& session, io::TableFiles& table,
                                const NumericOptions& options);
/// Pearson's correlations of all pairs of numeric columns, each over the rows that have both.
NumericResult correlation_matrix(const SessionPtr& session, io::TableFiles& table,
                                 const NumericOptions& options);
NumericResult logreg(const SessionPtr& session, io::TableFiles& table, const ModelOptions& model,
                     const LogregOptions& options);
NumericResult kmeans(const SessionPtr& session, io::TableFiles& table, const ModelOptions& model,
                     const KmeansOptions& options);

}  // namespace fanin::table
