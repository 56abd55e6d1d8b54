#pragma once

#include <cstdint>

#include "fanin/comm/runtime.hpp"
#include "fanin/io/output.hpp"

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

// Both start `output` and write this rank's share. The result does not depend on the number of ranks.

void write_synthetic(detail::Communicator& comm, const SyntheticTable& table, io::Output& output);
void write_synthetic(detail::Communicator& comm, const SyntheticText& text, io::Output& output);

}  // namespace fanin::jobs
