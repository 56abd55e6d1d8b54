#include "table/numeric/summary.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/number.hpp"

namespace fanin::table {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// Moments are taken over strips of a fixed length, so they do not depend on where the reader's batches end.
constexpr std::size_t strip_rows = 512;

/// The update of Chan, Golub and LeVeque. The shifts say how far `more`'s origins lie above those of `into`.
void merge_moments(CoMoments& into, const CoMoments& more, double shift_a = 0, double shift_b = 0) {
  if (more.count == 0) return;
  const double step_a = shift_a + (more.mean_a - into.mean_a);
  const double step_b = shift_b + (more.mean_b - into.mean_b);
  const double share = more.count / (into.count + more.count);
  const double weight = into.count * share;
  into.count += more.count;
  into.mean_a += step_a * share;
  into.mean_b += step_b * share;
  into.squares_a += more.squares_a + weight * step_a * step_a;
  into.squares_b += more.squares_b + weight * step_b * step_b;
  into.products += more.products + weight * step_a * step_b;
}

void merge_summaries(Summary& into, const Summary& more) {
  into.rows += more.rows;
  std::vector<double> shifts(into.columns.size());
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    ColumnSummary& column = into.columns[i];
    const ColumnSummary& other = more.columns[i];
    column.numbers += other.numbers;
    column.texts += other.texts;
    column.with_commas += other.with_commas;
    column.missing += other.missing;
    column.sum += other.sum;
    column.wholes.merge(other.wholes);
    column.reals.merge(other.reals);
    if (!column.origin) column.origin = other.origin;
    if (other.origin) shifts[i] = *other.origin - *column.origin;
    merge_moments(column.moments, other.moments, shifts[i], shifts[i]);
  }
  for (std::size_t a = 1, pair = 0; pair < into.pairs.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b, ++pair)
      merge_moments(into.pairs[pair], more.pairs[pair], shifts[a], shifts[b]);
  }
}

/// The first tiers of a column's sum and its extremes, which stay in registers for a run of cells.
class CellRun {
 public:
  explicit CellRun(ColumnSummary& column) : column_(column), origin_(column.origin.value_or(0)) {}

  // Each returns the number's difference from the origin.

  [[gnu::always_inline]] double add(double number) {
    if (!floats_.try_add(number)) [[unlikely]] {
      ((column_.sum += floats_.high) += floats_.low) += number;
      floats_ = {};
    }
    reals_ = {std::min(reals_.least, number), std::max(reals_.greatest, number)};
    return number - origin_;
  }
  [[gnu::always_inline]] double add(std::int64_t number) {
    constexpr std::int64_t exact_below = std::int64_t{1} << 53;  // And a strip of these cannot overflow.
    if (number <= -exact_below || number >= exact_below) [[unlikely]] {
      return add(io::Int128{number});
    }
    whole_ += number;
    wholes_ = {std::min(wholes_.least, number), std::max(wholes_.greatest, number)};
    return static_cast<double>(number) - origin_;
  }
  [[gnu::always_inline]] double add(io::Int128 number) {
    column_.sum += number;
    column_.wholes.merge({number, number});
    const auto half = static_cast<double>(number >> 1);  // The whole might round to beyond 128 bits.
    const io::Int128 rest = number - static_cast<io::Int128>(half) - static_cast<io::Int128>(half);
    return (2 * half - origin_) + static_cast<double>(rest);
  }

  [[gnu::always_inline]] void finish() {
    column_.sum += whole_;
    if (floats_.used()) (column_.sum += floats_.high) += floats_.low;
    column_.wholes.merge({wholes_.least, wholes_.greatest});
    column_.reals.merge({reals_.least + 0.0, reals_.greatest + 0.0});  // -0.0 becomes 0.0.
  }

 private:
  ColumnSummary& column_;
  double origin_;
  std::int64_t whole_ = 0;
  detail::TwoDoubles floats_;
  Extremes<std::int64_t> wholes_{INT64_MAX, INT64_MIN};
  Extremes<double> reals_{INFINITY, -INFINITY};
};

void add_cells(ColumnSummary& summary, const io::Column& cells, std::size_t begin, std::size_t end,
               double* differences) {
  for (std::size_t row = begin; !summary.origin && cells.present != bit(io::Kind::text) && row < end; ++row) {
    if (const double number = cells.real(row); std::isfinite(number)) summary.origin = number;
  }
  CellRun run(summary);
  std::int64_t texts = 0;
  std::int64_t missing = 0;
  if (cells.all(io::Kind::real)) {
    for (std::size_t row = begin; row < end; ++row) *differences++ = run.add(cells.numbers[row].real);
  } else if (cells.all(io::Kind::integer)) {
    for (std::size_t row = begin; row < end; ++row) *differences++ = run.add(cells.numbers[row].integer);
  } else {
    for (std::size_t row = begin; row < end; ++row) {
      const io::Kind kind = cells.kind(row);
      texts += kind == io::Kind::text;
      summary.with_commas += kind == io::Kind::text && io::is_number_with_commas(cells.texts[row]);
      missing += kind == io::Kind::missing;
      *differences++ = kind == io::Kind::real      ? run.add(cells.numbers[row].real)
                       : kind == io::Kind::integer ? run.add(cells.numbers[row].integer)
                       : kind == io::Kind::wide    ? run.add(cells.wides[row])
                                                   : no_number;
    }
  }
  run.finish();
  summary.texts += texts;
  summary.missing += missing;
  summary.numbers += static_cast<std::int64_t>(end - begin) - texts - missing;
}

/// Summarizes one partition after another.
class StripFolder {
 public:
  explicit StripFolder(std::size_t columns) : strips_(columns * strip_rows), moments_(columns) {}

  void add(Summary& summary, const io::Batch& batch) {
    summary.rows += static_cast<std::int64_t>(batch.rows);
    for (std::size_t begin = 0, end = 0; begin < batch.rows; begin = end) {
      end = std::min(batch.rows, begin + strip_rows - filled_);
      for (std::size_t i = 0; i < moments_.size(); ++i)
        add_cells(summary.columns[i], batch.columns[i], begin, end, strip(i) + filled_);
      filled_ += end - begin;
      if (filled_ == strip_rows) flush(summary);
    }
  }

  void flush(Summary& summary) {
    const std::size_t rows = (filled_ + tile_rows - 1) / tile_rows * tile_rows;
    for (std::size_t i = 0; i < moments_.size(); ++i) {
      std::fill(strip(i) + filled_, strip(i) + rows, no_number);
      moments_[i] = co_moments(strip(i), strip(i), rows);
      merge_moments(summary.columns[i].moments, moments_[i]);
    }
    for (std::size_t a = 1, pair = 0; pair < summary.pairs.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b, ++pair)
        merge_moments(summary.pairs[pair], pair_moments(a, b, rows));
    }
    filled_ = 0;
  }

 private:
  double* strip(std::size_t column) { return strips_.data() + column * strip_rows; }

  CoMoments pair_moments(std::size_t a, std::size_t b, std::size_t rows) {
    const CoMoments& x = moments_[a];
    const CoMoments& y = moments_[b];
    if (std::min(x.count, y.count) < static_cast<double>(rows)) return co_moments(strip(a), strip(b), rows);
    return {x.count,     x.mean_a,    y.mean_a,
            x.squares_a, y.squares_a, centred_products(strip(a), x.mean_a, strip(b), y.mean_a, rows)};
  }

  detail::LargeVector<double> strips_;
  std::vector<CoMoments> moments_;
  std::size_t filled_ = 0;
};

/// `sign` is 1 to prefer the greater, and -1 the lesser.
io::Value extreme_of(const ColumnSummary& column, io::Int128 whole, double real, int sign) {
  if (column.texts > 0 || column.numbers == 0) return {};
  const bool real_wins =
      column.wholes.empty() || (!column.reals.empty() && sign * (real - static_cast<long double>(whole)) > 0);
  return real_wins ? io::Value(real) : io::Value(whole);
}

}  // namespace

double ColumnSummary::mean() const { return texts == 0 && numbers > 0 ? sum.mean(numbers) : no_number; }

double ColumnSummary::deviation() const {
  return texts == 0 && numbers > 1 ? std::sqrt(moments.squares_a / (moments.count - 1)) : no_number;
}

io::Value ColumnSummary::least() const { return extreme_of(*this, wholes.least, reals.least, -1); }
io::Value ColumnSummary::greatest() const { return extreme_of(*this, wholes.greatest, reals.greatest, 1); }

double Summary::correlation(std::size_t a, std::size_t b) const {
  if (a < b) std::swap(a, b);
  const CoMoments& pair = a == b ? columns[a].moments : pairs[a * (a - 1) / 2 + b];
  const double scale = std::sqrt(pair.squares_a) * std::sqrt(pair.squares_b);
  // Where a column is constant on the shared rows, the rounding of its mean is all that is left.
  const auto varies = [&](double squares, double mean) {
    return std::sqrt(squares / pair.count) > 1e-14 * std::abs(mean);
  };
  if (!varies(pair.squares_a, pair.mean_a) || !varies(pair.squares_b, pair.mean_b) || !std::isfinite(scale))
    return no_number;
  return a == b ? 1 : std::clamp(pair.products / scale, -1.0, 1.0);
}

Summary summarize(const Passes& table, std::size_t columns, bool with_pairs) {
  const Summary zero{.columns = std::vector<ColumnSummary>(columns),
                     .pairs = std::vector<CoMoments>(with_pairs ? columns * (columns - 1) / 2 : 0)};
  StripFolder folder(columns);
  const auto fold = [&](Summary& summary, int partition) {
    table.read(partition, [&](const io::Batch& batch) { folder.add(summary, batch); });
    folder.flush(summary);
  };
  return table.aggregate("stats", zero, fold, &merge_summaries);
}

}  // namespace fanin::table
