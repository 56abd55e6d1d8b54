#pragma once

#include "memory_table.hpp"
#include "support/support.hpp"

namespace fanin::testing {

inline const MemoryFile sample{
    .columns = {{"n", {-7L, 0L, 7L, {}}},
                {"x", {0.3, -0.05, 2.5, {}}},
                {"s", {"1.batch", "größe", "007", {}}},
                {"mixed", {1L, "12kg", 2.5, {}}},
                {"odd `name", {1L, 2L, 3L, 4L}},
                {"v[1]", {10L, 20L, 30L, 40L}}},
    .attributes = {{"/Header/BoxSize", 100.0}, {"/Code", "swift"}},
};

inline std::string values_of(const std::string& expression, const std::vector<MemoryFile>& files = {sample}) {
  return derived_rows(files, {.lets = {"y=" + expression}}, {{"y"}});
}

inline std::string failure_of(const std::string& expression,
                              const std::vector<MemoryFile>& files = {sample}) {
  return error_of([&] { values_of(expression, files); });
}

struct Example {
  const char* expression;
  const char* expected;
};

/// A table with the one column `t`.
inline std::vector<MemoryFile> column_t(std::vector<Value> cells) {
  return {{.columns = {{"t", std::move(cells)}}}};
}

}  // namespace fanin::testing
