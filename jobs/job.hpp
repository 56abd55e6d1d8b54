#pragma once

#include "arguments.hpp"
#include "messages.hpp"

namespace fanin::jobs {

/// A job's body, for jobs that need no datasets and so need not compile them.
Command::Body on_runtime(std::function<void(detail::Runtime&)> body);

void add_generate(const Command& program);
void add_groupby(const Command& program);
void add_kmeans(const Command& program);
void add_logreg(const Command& program);
void add_schema(const Command& program);
void add_select(const Command& program);
void add_stats(const Command& program);
void add_transform(const Command& program);
void add_wordcount(const Command& program);

}  // namespace fanin::jobs
