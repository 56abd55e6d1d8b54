#include "numeric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/letter_case.hpp"

namespace fanin::jobs {
namespace {

using Columns = std::vector<io::ColumnInfo>;

/// The components of that name, else the column, else the only one that differs in case alone. Components
/// come first because HDF5 also offers a whole N x k dataset, as one column of all its cells.
Columns columns_called(const Columns& all, const std::string& name) {
  const auto those = [&](auto fits) {
    Columns found;
    std::ranges::copy_if(all, std::back_inserter(found), fits, &io::ColumnInfo::name);
    return found;
  };
  Columns found = those([stem = name + "["](const std::string& other) {
    return other.starts_with(stem) && other.ends_with(']');
  });
  if (found.empty()) found = those([&](const std::string& other) { return other == name; });
  if (!found.empty()) return found;
  found = those([&](const std::string& other) { return io::equal_ignoring_case(other, name); });
  return found.size() == 1 ? found : Columns();
}

}  // namespace

void NumericArguments::add_to(const Command& command, const Command::Spec& choosing) {
  command.option(choosing, chosen);
  command.option({"--ignore", "COLUMNS", "Columns to leave out, with commas or repeated"}, ignored);
  command.option({"--depth", "N", "Of the tree along which partitions merge (default: 2)"}, depth, 1,
                 INT32_MAX);
  output.add_to(command);
  table.add_to(command);
}

Columns NumericArguments::columns(io::TableFiles& files, const std::optional<std::string>& except) const {
  const std::vector<std::string> wanted = column_names(chosen, files);
  const std::vector<std::string> unwanted = column_names(ignored, files);
  std::vector<std::string> hints = wanted;
  hints.insert(hints.end(), unwanted.begin(), unwanted.end());
  if (except) hints.push_back(*except);
  const Columns all = files.columns(hints);

  std::set<std::string> left_out(unwanted.begin(), unwanted.end());
  for (const std::string& name : unwanted) {
    const Columns found = columns_called(all, name);
    if (found.empty())
      throw detail::input_error(fmt::format("--ignore: there is no column {}", detail::in_quotes(name)));
    for (const io::ColumnInfo& column : found) left_out.insert(column.name);
  }
  for (const io::ColumnInfo& column : except ? columns_called(all, *except) : Columns())
    left_out.insert(column.name);

  Columns columns = wanted.empty() ? all : Columns();
  for (const std::string& name : wanted) {
    Columns found = columns_called(all, name);
    if (found.empty()) found.push_back({name, true});  // The reader has the best message for it.
    columns.insert(columns.end(), found.begin(), found.end());
  }
  std::erase_if(columns, [&](const io::ColumnInfo& column) {
    return left_out.contains(column.name) || (wanted.empty() && column.name.empty());
  });
  if (columns.empty()) throw detail::input_error("there are no columns to work on");
  std::set<std::string> seen;
  for (const io::ColumnInfo& column : wanted.empty() ? Columns() : columns) {
    if (!seen.insert(column.name).second)
      throw detail::usage_error(fmt::format("column {} is named twice", detail::in_quotes(column.name)));
  }
  return columns;
}

std::vector<std::string> numeric_names(detail::Runtime& runtime, const NumericArguments& arguments,
                                       const Columns& columns) {
  std::vector<std::string> names;
  std::string others;
  for (const io::ColumnInfo& column : columns) {
    const std::string& name = column.name;
    const bool numeric = column.numeric;
    if (numeric || !arguments.chosen.empty()) {
      names.push_back(name);
    } else {
      others += fmt::format("{}{}", others.empty() ? "" : ", ", detail::in_quotes(name));
    }
  }
  if (names.empty())
    throw detail::input_error(
        fmt::format("no column is numeric: {} (for numbers such as 1,5 pass --decimal-comma)", others));
  if (!others.empty()) warn(runtime, "left out, as not numeric: " + others);
  return names;
}

void ModelArguments::add_to(const Command& command) {
  command.flag("--drop-missing", drop_missing,
               "Leave out rows with a missing value, which otherwise stop the job");
  NumericArguments::add_to(
      command, {"--features", "COLUMNS", "With commas or repeated (default: all numeric columns)"});
  add_checkpoint_options(command, checkpoint);
}

detail::IterationCheckpoint ModelArguments::open_checkpoint(const std::string& job,
                                                            const table::Features& data,
                                                            std::uint64_t settings) const {
  const auto definition = data.definition();
  if (!checkpoint.empty() && !definition)
    throw detail::usage_error("--checkpoint needs files, not standard input or a pipe");
  return {data.runtime(), checkpoint, job, detail::hash_words(definition.value_or(0), settings)};
}

table::FeatureSpec ModelArguments::features(detail::Runtime& runtime, io::TableFiles& files,
                                            const std::optional<std::string>& label) const {
  return {.names = numeric_names(runtime, *this, columns(files, label)),
          .label = label,
          .drop_missing = drop_missing,
          .depth = static_cast<int>(depth)};
}

std::string describe_features(const table::Features& data, std::size_t features) {
  const std::string dropped = data.dropped_rows() == 0 ? ""
                                                       : fmt::format(" ({} with missing values left out)",
                                                                     counted(data.dropped_rows(), "row"));
  if (data.rows() == 0) throw detail::input_error("there are no rows to work on" + dropped);
  return fmt::format("{}{}, {}", counted(data.rows(), "row"), dropped, counted(features, "feature"));
}

std::string describe_iterations(bool converged, std::int64_t iterations, double seconds) {
  return fmt::format(
      "{} after {}{}", converged ? "converged" : "stopped", counted(iterations, "iteration"),
      iterations == 0 ? "" : fmt::format(" of {:.3g} ms", 1000 * seconds / static_cast<double>(iterations)));
}

void require_not_negative(const char* option, double value) {
  if (value < 0) throw detail::usage_error(fmt::format("{} must not be negative", option));
}

}  // namespace fanin::jobs
