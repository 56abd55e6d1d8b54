#pragma once

#include <cstdint>

#include "fanin/fanin.hpp"

namespace fanin::jobs {

/// The group-by table of db-benchmark.
struct SyntheticTable {
  std::int64_t rows = 10'000'000;
  std::int64_t groups = 100;  ///< Of id1, id2, id4 and id5. id3 and id6 have `rows / groups`.
  double missing_percent = 0;
  bool sorted = false;     ///< By the numbers of id1, id2 and id3.
  bool long_keys = false;  ///< id1, id2 and id3 are Zipf-skewed, 30 to 100 bytes long, and often need quotes.
  std::int64_t seed = 1;
};

/// Lines of words whose frequencies follow Zipf's law.
struct SyntheticText {
  std::uint64_t bytes = 500 << 20;
  std::int64_t vocabulary = 1'000'000;
  std::int64_t seed = 1;
};

// Neither depends on the number of ranks.

Table synthetic_table(const Context& ctx, const SyntheticTable& table);
Dataset<std::string> synthetic_text(const Context& ctx, const SyntheticText& text);

}  // namespace fanin::jobs
