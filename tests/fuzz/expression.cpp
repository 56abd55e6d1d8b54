// Each line of the input is an expression: the first a --where, the others lets. Anything but a clean result
// or an `Error` is a finding. Text that follows a zero byte becomes a cell, and the units of a time column.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <sstream>

#include "table/expression/memory_table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fanin;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::size_t split = std::min(input.find('\0'), size);
  const std::string_view text = input.substr(std::min(split + 1, size));

  testing::Expressions derivation;
  std::vector<io::ColumnRequest> requests;
  std::istringstream lines{std::string(input.substr(0, split))};
  for (std::string line; std::getline(lines, line);) {
    if (derivation.wheres.empty()) {
      derivation.wheres.push_back(line);
    } else {
      requests.push_back({"v" + std::to_string(requests.size()), static_cast<io::Reading>(line.size() % 3)});
      derivation.lets.push_back(requests.back().name + "=" + line);
    }
  }

  using Limits = std::numeric_limits<std::int64_t>;
  const testing::MemoryFile file{
      .columns = {{"n", {Limits::min(), -1L, 0L, 7L, Limits::max()}},
                  {"x", {-1e308, -0.05, 5e-324, 59.5, std::numeric_limits<double>::infinity()}},
                  {"w", {io::Int128{1} << 126, {}, -(io::Int128{1} << 126) * 2, 0.5, 3L}},
                  {"t", {0L, -400'000L, 59.5, 1e11, {}}},
                  {"f", {0.7, 25.3, -1e-44, 3e38, {}}},
                  {"u", {"5 Jan 2026 9:30 PM", "6044K", text, "01/02/2026", "Unknown"}},
                  {"s", {text, "2026-01-31T23:00:00", "1-02:03:04", "größe", {}}}},
      .attributes = {{"/a", 100.0},
                     {"/b", 0L},
                     {"/b", "x"},
                     {"t/units", text},
                     {"t/calendar", size % 2 == 0 ? "utc" : "360_day"},
                     {"f/units", text}},
      .float32 = {"f"}};
  try {
    testing::derived_rows({file}, derivation, requests, 1 + size % 5);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
