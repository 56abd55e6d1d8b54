// The vector kernels for arrays of numbers, against scalar code.

#include <cmath>
#include <numeric>
#include <random>

#include "io/encoding/packed_numbers.hpp"
#include "support/support.hpp"
#include "table/expression/simd_kernels.hpp"
#include "table/groupby/extreme_kernels.hpp"
#include "table/groupby/place_kernels.hpp"
#include "table/groupby/run_kernels.hpp"
#include "table/numeric/kernels.hpp"

namespace fanin::table {
namespace {

/// Calls `check` with floats of either sign, for counts around the sizes of vectors, with each instruction
/// set.
void with_random_floats(detail::FunctionRef<void(const std::vector<float>&)> check) {
  std::mt19937 random(1);
  for (const std::size_t count : {1, 7, 16, 33, 1000}) {
    std::vector<float> values(count);
    for (float& value : values) value = (static_cast<float>(random() % 100'000) - 49'999.5F) / 64;
    testing::on_each_target([&] { check(values); });
  }
}

TEST(NumberKernels, FloatsAreScannedAndConverted) {
  with_random_floats([](const std::vector<float>& values) {
    const std::size_t count = values.size();
    const auto [least, greatest] =
        std::ranges::minmax(values, {}, [](float value) { return std::abs(value); });
    const io::Column column = io::float_column(values.data(), count);
    EXPECT_LE(column.magnitudes.least, std::abs(least));
    EXPECT_GT(column.magnitudes.least, 0.999 * std::abs(least));
    EXPECT_EQ(column.magnitudes.greatest, std::abs(greatest));
    EXPECT_FALSE(io::holds_missing(values.data(), count));
    EXPECT_TRUE(io::holds_missing(values.data(), count, values.back()));

    std::vector<io::Number> wide(count);
    std::vector<float> blanked(count);
    std::vector<std::uint32_t> reversed(count);
    io::widen(column, count, wide.data());
    io::blank_marker(values.data(), count, values.back(), blanked.data());
    io::reverse_bytes(values.data(), count, sizeof(float), reversed.data());
    for (std::size_t i = 0; i < count; ++i) {
      ASSERT_EQ(wide[i].real, values[i]);
      ASSERT_EQ(std::isnan(blanked[i]), values[i] == values.back());
      ASSERT_EQ(__builtin_bswap32(reversed[i]), std::bit_cast<std::uint32_t>(values[i]));
    }
    EXPECT_EQ(count_missing({blanked.data(), true, true}, count), std::ranges::count(values, values.back()));
  });
}

TEST(NumberKernels, RunsHaveExactSumsAndExtremes) {
  with_random_floats([](const std::vector<float>& values) {
    const Reals reals{values.data(), true, false};
    EXPECT_EQ(extreme_of(reals, values.size(), false), std::ranges::min(values));
    EXPECT_EQ(extreme_of(reals, values.size(), true), std::ranges::max(values));
    const Piece piece{0, static_cast<std::uint32_t>(values.size())};
    for (const int bottom : {-7, -70}) {
      const auto plan = SumPlan::of(10, bottom, values.size());
      if (!plan) FAIL();
      const auto parts = sum_exactly(*plan, reals, false, {&piece, 1});
      EXPECT_EQ(std::accumulate(parts.begin(), parts.end(), 0.0),
                std::accumulate(values.begin(), values.end(), 0.0));
    }
  });
}

TEST(NumberKernels, IntegersBecomePlaces) {
  with_random_floats([](const std::vector<float>& values) {
    const std::vector<std::int16_t> keys(values.begin(), values.end());
    const io::Column column = io::packed_column(keys.data(), false);
    const auto [least, greatest] = integer_bounds(column, keys.size());
    EXPECT_EQ(least, std::ranges::min(keys));
    EXPECT_EQ(greatest, std::ranges::max(keys));
    std::vector<Group> places(keys.size(), 2);
    add_scaled(column, least, 3, places);
    for (std::size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(places[i], 2 + 3 * (keys[i] - least));
  });
}

TEST(NumberKernels, ArithmeticIsCorrectlyRounded) {
  with_random_floats([](const std::vector<float>& values) {
    using namespace expression;
    std::vector<io::Number> left(io::batch_rows);
    const std::vector<io::Number> three(io::batch_rows, {.real = 3});
    std::ranges::transform(values, left.begin(), [](float value) { return io::Number{.real = value}; });
    std::vector<io::Number> quotients(io::batch_rows);
    std::vector<io::Number> below(io::batch_rows);
    simd_compute(Arithmetic::divide, {left.data(), false}, {three.data(), true}, quotients.data(),
                 values.size());
    simd_compare(Relation::less, {left.data(), false}, {three.data(), true}, below.data(), values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(quotients[i].real, left[i].real / 3);
      ASSERT_EQ(below[i].integer, left[i].real < 3 ? 1 : 0);
    }
  });
}

TEST(NumberKernels, TilesFindTheNearestCentre) {
  with_random_floats([](const std::vector<float>& values) {
    std::vector<double> data(values.begin(), values.end());
    data.resize((data.size() + tile_rows - 1) / tile_rows * tile_rows);
    const std::array centres{-100.0, 100.0};
    std::vector<std::uint32_t> nearest(data.size());
    std::vector<double> distances(data.size());
    find_nearest({data.data(), values.size(), 1, 0}, centres, nearest.data(), distances.data(), nullptr);
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(nearest[i], data[i] > 0 ? 1U : 0U);
      ASSERT_EQ(distances[i], std::pow(std::abs(data[i]) - 100, 2));
    }
  });
}

}  // namespace
}  // namespace fanin::table
