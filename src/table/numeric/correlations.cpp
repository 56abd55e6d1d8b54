// stats --corr: the state of `corr` for every pair of columns, in one array.

#include <fmt/format.h>

#include <map>

#include "fanin/wording.hpp"
#include "table/groupby/strips.hpp"
#include "table/numeric/passes.hpp"

namespace fanin::table {
namespace {

constexpr std::size_t most_correlated_columns = 2000;

/// The pairs are (0, 0), (1, 0), (1, 1), (2, 0), ...
std::size_t pair_index(std::size_t a, std::size_t b) {
  return std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b);
}

struct PairMoments {
  std::uint64_t rows = 0;
  std::vector<Moments<2>> pairs;  ///< Empty if there are no rows.
  std::map<std::size_t, WideMoments<2>> wides;

  void add(std::vector<Strip>& strips) {
    if (strips.front().numbers.size() == 0) return;
    rows += strips.front().numbers.size();
    pairs.resize(pair_index(strips.size(), 0));
    for (std::size_t a = 0, pair = 0; a < strips.size(); ++a) {
      strips[a].close();
      for (std::size_t b = 0; b <= a; ++b, ++pair)
        add_strips<2>({&strips[a], &strips[b]}, pairs[pair], [&]() -> auto& { return wides[pair]; });
    }
    for (Strip& strip : strips) strip.numbers.clear();
  }

  void merge(const PairMoments& other) {
    rows += other.rows;
    pairs.resize(std::max(pairs.size(), other.pairs.size()));
    for (std::size_t pair = 0; pair < other.pairs.size(); ++pair) pairs[pair].merge(other.pairs[pair]);
    for (const auto& [pair, wide] : other.wides) wides[pair].merge(wide);
  }

  double correlation(std::size_t a, std::size_t b) const {
    if (rows == 0) return NAN;
    const auto wide = wides.find(pair_index(a, b));
    const double value = statistic_of(pairs[pair_index(a, b)], wide != wides.end() ? &wide->second : nullptr,
                                      [](const auto& moments) { return moments.correlation(); });
    return a == b && !std::isnan(value) ? 1 : value;
  }

  void serialize(auto& archive, unsigned /*version*/) { archive& rows& pairs& wides; }
};

}  // namespace

NumericResult correlation_matrix(const JobInput& input, const Names& names, std::optional<int> depth) {
  if (names.size() > most_correlated_columns) {
    throw detail::usage_error(fmt::format("{} takes at most {} columns, not {}: choose some with {}",
                                          detail::setting("corr"), most_correlated_columns, names.size(),
                                          detail::setting("columns")));
  }
  std::vector<io::ColumnRequest> requests;
  for (const std::string& name : names) requests.push_back({name, io::Reading::number});
  const Passes passes(input, requests, depth,
                      {.working_bytes = names.size() * 3 * Strip::full_rows * sizeof(double),
                       .accumulator_bytes = pair_index(names.size(), 0) * sizeof(Moments<2>)});

  std::vector<Strip> strips(names.size());
  const auto fold = [&](PairMoments& moments, int partition) {
    passes.read(partition, [&](const io::Batch& batch) {
      fill_strips(
          strips, batch.rows, [&](std::size_t i) { return batch.columns[i]; }, [&] { moments.add(strips); });
    });
    moments.add(strips);
  };
  const auto all = std::make_shared<const PairMoments>(passes.aggregate(
      "stats", PairMoments(), fold, [](PairMoments& left, const PairMoments& right) { left.merge(right); }));
  const auto cell = [all, names](std::size_t row, std::size_t column) {
    return column == 0 ? io::Value(names[row]) : all->correlation(row, column - 1);
  };
  return {names.size(), cell,
          detail::counted(all->rows, "row") + ", " + detail::counted(names.size(), "column")};
}

}  // namespace fanin::table
