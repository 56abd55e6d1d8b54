#pragma once

#include "job.hpp"
#include "steps.hpp"

// What stats, logreg and kmeans share.

namespace fanin::jobs {

/// Adds the options that all three have, and makes `command` the step `work`.
template <class JobOptions>
void runs_as_numeric_step(const Command& command, const std::shared_ptr<JobOptions>& options, StepWork work) {
  command.option({"--ignore", "COLUMNS", "Columns to leave out, with commas or repeated"},
                 options->ignore.list);
  command.option({"--depth", "N", "Of the tree along which partitions merge (default: the fastest route)"},
                 options->depth, 1);
  const auto summary = std::make_shared<std::string>();
  options->on_summary = [summary](const std::string& text) { *summary = text; };
  runs_as_step(command, std::make_shared<StepInput>(), std::move(work),
               [summary](std::uint64_t /*rows*/) { return *summary; });
}

/// The same for a job that makes many passes over its features.
template <class JobOptions>
void runs_as_model_step(const Command& command, const std::shared_ptr<JobOptions>& options, StepWork work) {
  command.flag("--drop-missing", options->drop_missing,
               "Leave out rows with a missing value, which otherwise stop the job");
  command.option({"--features", "COLUMNS", "With commas or repeated (default: all numeric columns)"},
                 options->features.list);
  runs_as_numeric_step(command, options, std::move(work));
}

}  // namespace fanin::jobs
