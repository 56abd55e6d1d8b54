#include <random>

#include "base/vectors.hpp"
#include "fanin/detail/dataset/session.hpp"
#include "support/support.hpp"
#include "table/numeric/clusters.hpp"
#include "table/numeric/logistic.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

/// 20,001 rows of 12 features and a label, which is more than the least budget holds.
class NumericTable : public ::testing::Test {
 protected:
  NumericTable() {
    std::mt19937 random(1);
    std::string text;
    for (int row = 0; row < 20'001; ++row) {
      unsigned sum = random() % 3000;
      for (int column = 0; column < 12; ++column) {
        const unsigned value = random() % 1000;
        sum += value * (column % 3);
        text += std::to_string(value / 7.0) + ",";
      }
      text += sum > 7000 ? "1\n" : "0\n";
    }
    const std::string path = testing::write_file(testing::shared_folder() / "rows.csv", text);
    FeatureSpec spec{.label = "c13"};
    for (int column = 1; column <= 12; ++column) spec.names.push_back('c' + std::to_string(column));
    const auto files = io::find_table(session->runtime, {path}, {.partitions = 5, .header = false});
    const auto open = [&](const Requests& requests) { return batch_source(session, files->open(requests)); };
    data.emplace(JobInput{open, 256 << 20}, spec);
  }

  LogisticFit fit(LogisticState& state, const LogregOptions& options = {}) {
    return fit_logistic(*data, data->spread(), options, state, [] {});
  }

  std::shared_ptr<detail::Session> session =
      std::make_shared<detail::Session>(MPI_COMM_WORLD, Options{.memory = detail::Budget::minimum});
  std::optional<Features> data;
};

TEST_F(NumericTable, SpillsAndAFitGoesOnFromItsState) {
  EXPECT_GT(session->runtime.recorder.finished().memory_bytes_spilled, 0U);
  LogisticState whole;
  LogisticState resumed;
  const LogisticFit expected = fit(whole);
  ASSERT_TRUE(expected.converged);
  ASSERT_FALSE(fit(resumed, {.max_iterations = 3}).converged);
  EXPECT_EQ(fit(resumed).coefficients, expected.coefficients);
  EXPECT_EQ(resumed.passes, whole.passes);
}

TEST_F(NumericTable, EachInstructionSetGivesTheSameResult) {
  std::vector<double> first;
  testing::on_each_target([&] {
    LogisticState state;
    std::vector<double> results = fit(state, {.max_iterations = 4}).coefficients;
    LloydState lloyd{seed_centres(*data, 7, 1)};
    lloyd_iteration(*data, 0, lloyd);
    results.insert(results.end(), lloyd.centres.begin(), lloyd.centres.end());

    if (first.empty()) first = results;
    // The baseline may lack fused multiply-add.
    const double tolerance = detail::usable_vectors == detail::Vectors::baseline ? 1e-9 : 0;
    EXPECT_THAT(results, ::testing::Pointwise(::testing::DoubleNear(tolerance), first));
  });
}

}  // namespace
}  // namespace fanin::table
