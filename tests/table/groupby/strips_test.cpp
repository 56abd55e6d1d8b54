#include "table/groupby/strips.hpp"

#include <random>

#include "base/vectors.hpp"
#include "support/support.hpp"

namespace fanin::table {
namespace {

/// The moments of two columns with a large mean and, after a while, gaps and integers. They arrive in batches
/// of `batch` rows.
Moments<2> moments_in_batches_of(std::size_t batch) {
  constexpr std::size_t rows = 3001;
  std::mt19937_64 random(1);
  std::vector<Strip> strips(2);
  std::vector<io::ColumnBuffer> buffers(2);
  Moments<2> moments;
  WideMoments<2> wide;
  const auto flush = [&] {
    for (Strip& strip : strips) strip.close();
    add_strips<2>({&strips.front(), &strips.back()}, moments, [&]() -> auto& { return wide; });
    for (Strip& strip : strips) strip.numbers.clear();
  };
  for (std::size_t first = 0; first < rows; first += batch) {
    const std::size_t count = std::min(batch, rows - first);
    for (io::ColumnBuffer& buffer : buffers) buffer.clear();
    for (std::size_t row = 0; row < count; ++row) {
      const auto step = static_cast<std::int64_t>(random() % 1000);
      buffers[0].set_real(row, 1e9 + static_cast<double>(step) / 8);
      buffers[1].set_real(row, static_cast<double>(-3 * step));
      if (first + row > rows / 2 && step % 7 == 0) buffers[0].set_missing(row);
      if (first + row > rows / 2 && step % 3 == 0) buffers[1].set_integer(row, -3 * step);
    }
    fill_strips(
        strips, count, [&](std::size_t i) { return buffers[i].view(); }, flush);
  }
  flush();
  EXPECT_EQ(wide.weight, 0);
  return moments;
}

TEST(Strips, GiveTheSameBitsForAnyBatchesAndVectors) {
  const Moments<2> first = moments_in_batches_of(io::batch_rows);
  EXPECT_NEAR(first.correlation(), -1, 1e-14);
  testing::on_each_target([&] {
    // The baseline may lack fused multiply-add.
    const double tolerance = detail::usable_vectors == detail::Vectors::baseline ? 1e-14 : 0;
    for (const std::size_t batch : {1, 77, 1000}) {
      const Moments<2> other = moments_in_batches_of(batch);
      EXPECT_NEAR(other.products / first.products, 1, tolerance);
      EXPECT_NEAR(other.variance(false) / first.variance(false), 1, tolerance);
    }
  });
}

}  // namespace
}  // namespace fanin::table
