#pragma once

#include "arguments.hpp"
#include "messages.hpp"

namespace fanin::jobs {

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
