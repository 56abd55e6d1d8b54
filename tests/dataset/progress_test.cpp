#include "dataset/reading_totals.hpp"
#include "support/support.hpp"

namespace fanin::testing {
namespace {

/// Has each rank read `rank + 1` of 100 bytes, and gives what rank 0 has heard once that is `wanted`.
detail::ReadingTotal total_after_reading(detail::Runtime& runtime, std::uint64_t wanted) {
  detail::ReadingTotals totals(runtime);
  detail::ReadingTotal total;
  runtime.comm.collectively("reading", [&] {
    runtime.recorder.begin_stage("reading");
    runtime.recorder.expected_input_bytes += 100;
    runtime.recorder.stage().input_bytes += world_rank() + 1;
    for (int tries = 0; tries < 10'000; ++tries) {
      total = totals.update(true);
      if (runtime.comm.any(world_rank() == 0 && total.read_bytes == wanted)) break;
    }
    // A report that nobody receives in this operation.
    runtime.recorder.stage().input_bytes += 1000;
    runtime.comm.barrier();
    if (world_rank() != 0) totals.update(true);
  });
  return total;
}

TEST(Progress, CountsWhatAllRanksHaveReadSinceItBegan) {
  detail::Runtime runtime(MPI_COMM_WORLD, {});
  const std::uint64_t ranks = world_size();
  for (const int stage : {0, 1}) {
    const detail::ReadingTotal total = total_after_reading(runtime, ranks * (ranks + 1) / 2);
    if (world_rank() == 0) {
      EXPECT_EQ(total, (detail::ReadingTotal{ranks * (ranks + 1) / 2, 100 * ranks, stage}));
    }
  }
  runtime.comm.collectively("the end", [&] { detail::ReadingTotals::discard_reports(runtime.comm); });
}

}  // namespace
}  // namespace fanin::testing
