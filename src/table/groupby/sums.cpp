// count, sum and mean.

#include <fmt/format.h>

#include <cfloat>

#include "fanin/exact_sum.hpp"
#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/column_kernels.hpp"
#include "table/groupby/few_sums.hpp"

namespace fanin::table {
namespace {

using detail::ByteBuffer;
using detail::ByteReader;
using detail::Int128;
using io::Kind;

/// Counts all rows, or those where one input is missing. The count of values is the difference, so a column
/// without gaps costs nothing.
class RowCounts final : public BoundedState {
 public:
  explicit RowCounts(std::size_t missing_in) : missing_in_(missing_in) {}

  std::int64_t operator[](std::size_t group) const { return counts_[group]; }

  void update(const GroupedBatch& rows) override {
    const auto count = [](std::int64_t& total, std::size_t /*row*/) { ++total; };
    if (missing_in_ == no_input) {
      if (!rows.has_one_group()) return update_each(counts_, rows, count);
      counts_.for_writing(rows.storage)[0] += std::ssize(rows.groups);
      return;
    }
    const io::Column& column = rows.inputs[missing_in_];
    if (!column.may_hold(Kind::missing)) return;
    if (!rows.has_one_group()) return update_kind(Kind::missing, column, counts_, rows, count);
    counts_.for_writing(rows.storage)[0] += count_of_kind(Kind::missing, column, rows.groups.size());
  }
  void encode(Group group, ByteBuffer& out) const override { put_varint(out, counts_[group]); }
  void merge(const GroupedBatch& rows, std::span<ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      if (const auto count = static_cast<std::int64_t>(encoded[row].varint()))
        counts_.for_writing(rows.storage)[rows.groups[row]] += count;
    }
  }

 private:
  std::size_t missing_in_;
  GroupField<std::int64_t> counts_;
};

struct ValueCounts {
  ValueCounts(AggregateSet& aggregates, std::size_t input)
      : rows(aggregates.state<RowCounts>(no_input)), missing(aggregates.state<RowCounts>(input)) {}
  std::int64_t operator[](std::size_t group) const { return rows[group] - missing[group]; }

  const RowCounts& rows;
  const RowCounts& missing;
};

/// The tiers of `ExactSum`, each on its own.
class Sums final : public BoundedState {
 public:
  explicit Sums(std::size_t input) : input_(input) {}

  detail::SumParts operator[](std::size_t group) const {
    return {wholes_[group], floats_[group], wides_.find(group)};
  }
  std::size_t bytes() const override { return few_.bytes() + wides_.bytes(); }
  void clear() override {
    few_.clear();
    wides_.clear();
  }

  void update(const GroupedBatch& rows) override {
    if (!rows.has_one_group()) return add(rows, rows.inputs[input_]);
    by_kind(rows.inputs[input_], rows.groups.size(), [&](std::size_t count, const io::Column& column) {
      column.all(Kind::integer) ? add_integers(column.numbers, count, rows.storage)
                                : add({rows.groups.first(count), rows.storage, {}}, column);
    });
  }

  void finish(GroupStorage& storage) override {
    few_.flush([&](auto parts) { add_floats(parts, storage); });
  }

  void encode(Group group, ByteBuffer& out) const override {
    const detail::SumParts sum = (*this)[group];
    put_varint(out, (sum.whole != 0 ? has_whole : 0) | (sum.floats.used() ? has_floats : 0) |
                        (sum.wide != nullptr ? has_wide : 0));
    if (sum.whole != 0) detail::encode(out, sum.whole);
    if (sum.floats.used()) detail::encode(out, sum.floats);
    if (sum.wide != nullptr) detail::encode(out, *sum.wide);
  }

  void merge(const GroupedBatch& rows, std::span<ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      ByteReader& in = encoded[row];
      const Group group = rows.groups[row];
      const auto rest = [&]() -> auto& { return wides_.get(group, rows.storage); };
      const std::uint64_t tiers = in.varint();
      if ((tiers & has_whole) != 0)
        detail::add_whole(wholes_.for_writing(rows.storage)[group], detail::decoded<std::int64_t>(in), rest);
      if ((tiers & has_floats) != 0) add_floats(detail::decoded<detail::TwoDoubles>(in), group, rows.storage);
      if ((tiers & has_wide) != 0) rest().merge(detail::decoded<detail::WideSum>(in));
    }
  }

 private:
  static constexpr unsigned has_whole = 1;
  static constexpr unsigned has_floats = 2;
  static constexpr unsigned has_wide = 4;

  void add(const GroupedBatch& rows, const io::Column column) {
    if (column.all(Kind::real) &&
        few_.add(rows, column.numbers, [&](auto parts) { add_floats(parts, rows.storage); }))
      return;
    const auto wide_of = [&](std::size_t row) {
      return [&, row]() -> auto& { return wides_.get(rows.groups[row], rows.storage); };
    };
    update_kind(Kind::integer, column, wholes_, rows,
                [&, numbers = column.numbers](std::int64_t& sum, std::size_t row) {
                  detail::add_whole(sum, numbers[row].integer, wide_of(row));
                });
    update_kind(Kind::real, column, floats_, rows,
                [&, numbers = column.numbers](detail::TwoDoubles& sum, std::size_t row) {
                  sum.add(numbers[row].real, wide_of(row));
                });
    for (std::size_t row = 0; column.may_hold(Kind::wide) && row < rows.groups.size(); ++row) {
      if (column.kind(row) == Kind::wide) wide_of(row)().add(column.wides[row]);
    }
  }

  /// For one group. The halves of a batch's integers, shifted to be positive, sum without overflow.
  void add_integers(const io::Number* numbers, std::size_t count, GroupStorage& storage) {
    constexpr std::uint64_t shift = std::uint64_t{1} << 63;
    std::uint64_t lows = 0;
    std::uint64_t highs = 0;
#pragma omp simd reduction(+ : lows, highs)
    for (std::size_t row = 0; row < count; ++row) {
      const std::uint64_t shifted = static_cast<std::uint64_t>(numbers[row].integer) ^ shift;
      lows += shifted & UINT32_MAX;
      highs += shifted >> 32;
    }
    const Int128 sum = (Int128{highs} << 32) + lows - Int128{shift} * count;
    const auto wide = [&]() -> auto& { return wides_.get(0, storage); };
    if (sum != static_cast<std::int64_t>(sum)) return wide().add(sum);
    detail::add_whole(wholes_.for_writing(storage)[0], static_cast<std::int64_t>(sum), wide);
  }

  [[gnu::always_inline]] void add_floats(detail::TwoDoubles floats, Group group, GroupStorage& storage) {
    detail::TwoDoubles& sum = floats_.for_writing(storage)[group];
    const auto rest = [&]() -> auto& { return wides_.get(group, storage); };
    sum.add(floats.high, rest);
    sum.add(floats.low, rest);
  }

  void add_floats(std::span<const detail::TwoDoubles> by_group, GroupStorage& storage) {
    for (Group group = 0; group < by_group.size(); ++group) {
      if (by_group[group].used()) add_floats(by_group[group], group, storage);
    }
  }

  std::size_t input_;
  GroupField<std::int64_t> wholes_;
  GroupField<detail::TwoDoubles> floats_;
  FewSums few_;  ///< Floats on their way there.
  RareValues<detail::WideSum> wides_;
};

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
    for (BoundedState* part : parts()) part->update({rows.groups, rows.storage, derived});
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

template <class Counts>
void add_count_result(AggregateSet& aggregates, const std::string& name, Counts counts) {
  aggregates.add_result(name, Kind::integer,
                        [counts](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          column.set_integer(row, counts(group));
                        });
}

}  // namespace

void add_row_count(AggregateSet& aggregates, const std::string& name) {
  add_count_result(aggregates, name, [&rows = aggregates.state<RowCounts>(no_input)](std::size_t group) {
    return rows[group];
  });
}

void add_value_count(AggregateSet& aggregates, const std::string& name, std::size_t input) {
  add_count_result(aggregates, name,
                   [values = ValueCounts(aggregates, input)](std::size_t group) { return values[group]; });
}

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
}

}  // namespace fanin::table
