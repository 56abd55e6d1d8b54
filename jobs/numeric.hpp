#pragma once

#include <string>
#include <vector>

#include "dataset/checkpoint_folder.hpp"
#include "fanin/base/function_ref.hpp"
#include "job.hpp"
#include "table/numeric/features.hpp"

// What stats, logreg and kmeans share.

namespace fanin::jobs {

struct NumericArguments {
  TableArguments table;
  OutputArguments output;
  std::vector<std::string> chosen;
  std::vector<std::string> ignored;
  std::int64_t depth = 2;

  /// `choosing` is the option that lists the columns.
  void add_to(const Command& command, const Command::Spec& choosing);
  /// Those that were chosen, or else all, less the ignored ones and `except`. An N x k column's name stands
  /// for its components.
  std::vector<io::ColumnInfo> columns(io::TableFiles& files,
                                      const std::optional<std::string>& except = {}) const;
};

/// The names of the numeric columns. The user is told of those that are left out.
std::vector<std::string> numeric_names(detail::Runtime& runtime, const NumericArguments& arguments,
                                       const std::vector<io::ColumnInfo>& columns);

/// The arguments of a job that makes many passes over its features.
struct ModelArguments : NumericArguments {
  bool drop_missing = false;
  std::string checkpoint;

  void add_to(const Command& command);
  table::FeatureSpec features(detail::Runtime& runtime, io::TableFiles& files,
                              const std::optional<std::string>& label = {}) const;
  /// `settings` is the hash of the job's own options that its iterations depend on.
  detail::IterationCheckpoint open_checkpoint(const std::string& job, const table::Features& data,
                                              std::uint64_t settings) const;
};

/// Refuses features without rows. Returns "1,000 rows (3 rows with missing values left out), 5 features".
std::string describe_features(const table::Features& data, std::size_t features);
/// "converged after 12 iterations of 12.3 ms".
std::string describe_iterations(bool converged, std::int64_t iterations, double seconds);
void require_not_negative(const char* option, double value);

}  // namespace fanin::jobs
