#pragma once

#include <string>
#include <vector>

#include "fanin/dataset/context.hpp"
#include "job.hpp"
#include "table/numeric/jobs.hpp"

// What stats, logreg and kmeans share.

namespace fanin::jobs {

struct NumericArguments {
  TableArguments table;
  OutputArguments output;
  std::vector<std::string> chosen;
  std::vector<std::string> ignored;
  std::int64_t depth = 2;
  bool drop_missing = false;
  std::string checkpoint;

  /// `choosing` is the option that lists the columns.
  void add_to(const Command& command, const Command::Spec& choosing);
  /// For a job that makes many passes over its features.
  void add_to_model(const Command& command);

  /// Runs the job on the input, and writes its result.
  void run(Context& ctx, const CommonArguments& common,
           detail::FunctionRef<table::NumericResult(io::TableFiles&, const table::ModelOptions&)> job) const;
};

}  // namespace fanin::jobs
