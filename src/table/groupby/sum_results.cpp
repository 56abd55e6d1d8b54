// sum and mean, with weights and without.

#include <fmt/format.h>

#include "table/groupby/column_kernels.hpp"
#include "table/groupby/row_counts.hpp"
#include "table/groupby/sums.hpp"

namespace fanin::table {
namespace {

using detail::ByteBuffer;
using detail::ByteReader;
using detail::Int128;
using io::Kind;

/// The rounded sum, even where it is beyond the range of doubles.
long double in_long_double(const detail::SumParts& sum) {
  const double rounded = sum.rounded();
  return std::isinf(rounded) ? sum.divided_by(0x1p96) * 0x1p96L : rounded;
}

/// The products of finite factors that overflow or underflow a double, each kind summed at its own scale.
struct ExtremeProducts {
  /// For each factor. It brings any such product into range, and rounds no factor.
  static constexpr double scale = 0x1p600;

  ExactSum huge;
  ExactSum tiny;

  /// Returns false for a product that a double holds, or that has an infinite factor.
  static bool takes(double a, double b) {
    return std::isfinite(a) && std::isfinite(b) && a != 0 && b != 0 && !std::isnormal(a * b);
  }
  void add(double a, double b) {
    std::isinf(a * b) ? huge += (a / scale) * (b / scale) : tiny += (a * scale) * (b * scale);
  }
  long double total() const {
    constexpr long double squared = static_cast<long double>(scale) * scale;
    return huge.value() * squared + tiny.value() / squared;
  }

  void serialize(auto& archive, unsigned /*version*/) { archive& huge& tiny; }
};

/// Sums value times weight, and the weights of the rows that have both. Each product is rounded, unless both
/// factors are whole; the sums are exact.
class WeightedSums final : public BoundedState {
 public:
  WeightedSums(std::size_t input, std::size_t weight) : input_(input), weight_(weight) {}

  Sums products{0};
  Sums weights{1};
  RowCounts missing{0};

  /// The sum of the products if some were extreme.
  std::optional<long double> extreme_total(std::size_t group) const {
    const ExtremeProducts* extremes = extremes_.find(group);
    if (extremes == nullptr) return std::nullopt;
    return extremes->total() + in_long_double(products[group]);
  }
  /// NaN if the weights sum to 0.
  double mean(std::size_t group) const {
    const double total = weights[group].rounded();
    if (total == 0) return NAN;
    const auto extreme = extreme_total(group);
    if (!extreme && std::isfinite(total)) return products[group].divided_by(total);
    return static_cast<double>(extreme.value_or(in_long_double(products[group])) /
                               in_long_double(weights[group]));
  }

  std::size_t bytes() const override { return products.bytes() + weights.bytes() + extremes_.bytes(); }
  void clear() override {
    extremes_.clear();
    for (BoundedState* part : parts()) part->clear();
  }
  bool is_sum() const override { return true; }
  void update(const GroupedBatch& rows) override {
    const io::Column& values = rows.inputs[input_];
    std::array<io::Column, 2> derived{io::Column(), rows.inputs[weight_]};
    multiply(values, derived[1], rows);
    derived[0] = product_column_.view();
    if (derived[0].may_hold(Kind::missing)) {
      derived[1].present |= bit(Kind::missing);
      derived[1].kinds = weight_kinds_.data();
      for (std::size_t row = 0; row < rows.groups.size(); ++row) {
        weight_kinds_[row] =
            derived[0].kind(row) == Kind::missing ? Kind::missing : rows.inputs[weight_].kind(row);
      }
    }
    for (BoundedState* part : parts())
      part->update({rows.groups, rows.storage, derived, rows.uncounted, rows.partial_sums});
  }
  bool update_runs(const GroupedRuns& rows) override {
    // Within this bound no product is extreme, and one is missing only if a factor is.
    constexpr double moderate = 0x1p400;
    const io::Column& column = rows.inputs.columns[input_];
    const std::optional<Reals> values = Reals::of(column);
    if (!values || column.encoding != io::Encoding::flat ||
        !run_weights_.take(rows.inputs.columns[weight_], rows.inputs))
      return false;
    const Terms terms{*values, magnitudes_in(column, rows.inputs.rows), &run_weights_};
    if (!terms.of_values.within(moderate) || !run_weights_.magnitudes().within(moderate)) return false;
    if (rows.ascending) return add_each(terms, rows), true;
    run_weights_.each_chunk(rows, [&](Group group, std::span<const Piece> pieces, std::size_t count) {
      products.add_terms(terms, pieces, count, group, rows.storage);
      add_weights(*values, pieces, count, group, rows.storage);
    });
    return true;
  }
  void export_groups(std::span<const Group> groups, ByteBuffer& out) const override {
    put_varint(out, extremes_.empty() ? 0 : 1);
    if (!extremes_.empty()) return BoundedState::export_groups(groups, out);
    products.export_groups(groups, out);
    weights.export_groups(groups, out);
    missing.export_groups(groups, out);
  }
  void import_groups(std::span<const Group> groups, GroupStorage& storage, ByteReader& in) override {
    if (in.varint() != 0) return BoundedState::import_groups(groups, storage, in);
    for (BoundedState* part : parts()) part->import_groups(groups, storage, in);
  }
  void finish(GroupStorage& storage) override {
    for (BoundedState* part : parts()) part->finish(storage);
  }
  void encode(Group group, ByteBuffer& out) const override {
    if (const ExtremeProducts* extremes = extremes_.find(group)) {
      put_varint(out, extremes_mark);
      detail::encode(out, *extremes);
    }
    products.encode(group, out);
    weights.encode(group, out);
    missing.encode(group, out);
  }
  void merge(const GroupedBatch& rows, std::span<ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      if (*encoded[row].position() != extremes_mark) continue;
      encoded[row].take(1);
      const auto more = detail::decoded<ExtremeProducts>(encoded[row]);
      ExtremeProducts& extremes = extremes_.get(rows.groups[row], rows.storage);
      extremes.huge += more.huge;
      extremes.tiny += more.tiny;
    }
    for (BoundedState* part : parts()) part->merge(rows, encoded);
  }

 private:
  /// No encoded sum starts with it.
  static constexpr char extremes_mark = 8;

  std::array<BoundedState*, 3> parts() { return {&products, &weights, &missing}; }

  void add_each(const Terms& terms, const GroupedRuns& rows) {
    std::array<double, detail::batch_rows> weighed;
    std::array<double, detail::batch_rows> used;
    const bool may_miss = terms.values.may_miss || run_weights_.may_miss();
    const Magnitudes of_weights = run_weights_.magnitudes();
    products.start_each(
        {terms.of_values.least * of_weights.least, terms.of_values.greatest * of_weights.greatest}, false,
        rows);
    weights.start_each(of_weights, false, rows);
    rows.each([&](std::size_t start, std::size_t length, Group group) {
      run_weights_.each_part(
          start, length, used.size(), [&](std::size_t row, std::size_t count, const double* own) {
            const Group first = group + (row - start);
            weigh_each(terms.values.from(row), own, !run_weights_.by_row(), count, weighed.data(),
                       used.data());
            products.add_each({weighed.data(), false, may_miss}, {count}, first, rows.storage);
            weights.add_each({used.data(), false, may_miss}, {count}, first, rows.storage);
            missing.add_each_missing({used.data(), false, may_miss}, count, first, rows.storage);
          });
    });
  }

  /// Adds the weights of the pieces' rows that have both factors, and counts the others.
  void add_weights(Reals values, std::span<const Piece> pieces, std::size_t rows, Group group,
                   GroupStorage& storage) {
    const bool may_miss = values.may_miss || run_weights_.may_miss();
    if (run_weights_.by_row() && !may_miss) {
      weight_pieces_.clear();
      for (const Piece& piece : pieces)
        weight_pieces_.push_back(
            {static_cast<std::uint32_t>(piece.factors - run_weights_.entries()), piece.rows});
      return weights.add_terms({{run_weights_.entries(), false, false}, run_weights_.magnitudes()},
                               weight_pieces_, rows, group, storage);
    }

    std::vector<double>& terms = weight_terms_;
    terms.resize(std::max(terms.size(), 2 * (run_weights_.by_row() ? rows : pieces.size())));
    std::size_t count = 0;
    std::size_t gaps = 0;
    for (const Piece& piece : pieces) {
      if (run_weights_.by_row()) {
        double* unused = &terms[rows];
        weigh_each(values.from(piece.row), piece.factors, false, piece.rows, unused, &terms[count]);
        count += piece.rows;
        continue;
      }
      const std::size_t absent = !may_miss ? 0
                                 : std::isnan(*piece.factors)
                                     ? piece.rows
                                     : count_missing(values.from(piece.row), piece.rows);
      gaps += absent;
      if (absent == piece.rows) continue;
      // The halves of a weight have few enough digits for an exact product with the count.
      const auto upper = std::bit_cast<double>(std::bit_cast<std::uint64_t>(*piece.factors) >> 26 << 26);
      terms[count++] = upper * static_cast<double>(piece.rows - absent);
      terms[count++] = (*piece.factors - upper) * static_cast<double>(piece.rows - absent);
    }
    const Reals used{terms.data(), false, run_weights_.by_row()};
    if (count > 0) {
      weights.add_terms(
          {used, run_weights_.by_row() ? run_weights_.magnitudes() : magnitudes_of(used, count)},
          std::array{Piece{0, static_cast<std::uint32_t>(count)}}, count, group, storage);
    }
    missing.add(group, gaps + count_missing(used, count), storage);
  }

  void multiply(const io::Column& values, const io::Column& factors, const GroupedBatch& rows) {
    product_column_.clear();
    if (values.all(Kind::real) && factors.all(Kind::real) &&
        multiply_each(&values.numbers->real, &factors.numbers->real, rows.groups.size(),
                      &product_column_.numbers[0].real)) {
      product_column_.present = bit(Kind::real);
      return;
    }
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      const auto value = values.whole(row);
      const auto factor = factors.whole(row);
      Int128 product = 0;
      if (!value || !factor) {
        const double a = values.real(row);
        const double b = factors.real(row);
        const bool extreme = !std::isnormal(a * b) && ExtremeProducts::takes(a, b);
        if (extreme) extremes_.get(rows.groups[row], rows.storage).add(a, b);
        product_column_.set_real(row, extreme ? 0 : a * b);
      } else if (__builtin_mul_overflow(*value, *factor, &product)) {
        throw detail::input_error(fmt::format("{} times its weight {} passes 128 bits", *value, *factor));
      } else {
        product_column_.set_whole(row, product);
      }
    }
  }

  std::size_t input_;
  std::size_t weight_;
  RareValues<ExtremeProducts> extremes_;
  RunWeights run_weights_;
  std::vector<Piece> weight_pieces_;
  std::vector<double> weight_terms_;
  io::ColumnBuffer product_column_;
  std::array<Kind, detail::batch_rows> weight_kinds_;
};

/// `mean(group)` is NaN where it is undefined. `extreme_total(group)` may override the sum.
template <class Mean, class ExtremeTotal>
void add_sum_result(AggregateSet& aggregates, const Aggregate& aggregate, const Sums& sums,
                    const RowCounts& missing, Mean mean, ExtremeTotal extreme_total) {
  const RowCounts& rows = aggregates.state<RowCounts>(no_input);
  if (aggregate.function == Aggregate::Function::mean) {
    return aggregates.add_result(aggregate.name, Kind::real,
                                 [&, mean](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                                   column.set_real(row, rows[group] == missing[group] ? NAN : mean(group));
                                 });
  }
  aggregates.add_result(
      aggregate.name, Kind::integer,
      [&, extreme_total, name = aggregate.name](io::ColumnBuffer& column, std::size_t row,
                                                std::size_t group) {
        const detail::SumParts sum = sums[group];
        if (rows[group] == missing[group]) return column.set_missing(row);
        if (const auto total = extreme_total(group)) return column.set_real(row, static_cast<double>(*total));
        if (sum.floats.used()) return column.set_real(row, sum.rounded());
        if (sum.wide == nullptr) return column.set_integer(row, sum.whole);
        if (!sum.as_whole())
          throw detail::input_error(fmt::format("a value of {} passes 128 bits", detail::in_quotes(name)));
        column.set_whole(row, *sum.as_whole());
      });
}

}  // namespace

void add_sum(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input, std::size_t weight) {
  if (weight != no_input) {
    const WeightedSums& sums = aggregates.state<WeightedSums>(input, weight);
    return add_sum_result(
        aggregates, aggregate, sums.products, sums.missing,
        [&sums](std::size_t group) { return sums.mean(group); },
        [&sums](std::size_t group) { return sums.extreme_total(group); });
  }
  const ValueCounts values(aggregates, input);
  const Sums& sums = aggregates.state<Sums>(input);
  add_sum_result(
      aggregates, aggregate, sums, values.missing,
      [&sums, values](std::size_t group) {
        return sums[group].divided_by(static_cast<double>(values[group]));
      },
      [](std::size_t /*group*/) { return std::optional<long double>(); });
  auto& fill = aggregates.results.back().fill;
  fill = [&sums, values, one_by_one = fill, as_means = aggregate.function == Aggregate::Function::mean](
             std::size_t first, std::size_t count, io::ColumnBuffer& column) {
    if (!sums.fill_plainly(first, count, values, as_means, column)) one_by_one(first, count, column);
  };
}

}  // namespace fanin::table
