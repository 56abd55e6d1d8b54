// count, sum and mean.

#include <fmt/core.h>

#include "fanin/base/exact_sum.hpp"
#include "table/groupby/aggregate_set.hpp"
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
    if (missing_in_ != no_input)
      return update_kind(Kind::missing, rows.inputs[missing_in_], counts_, rows, count);
    if (rows.storage.size() > 1) return update_each(counts_, rows, count);
    counts_.for_writing(rows.storage)[0] += std::ssize(rows.groups);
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
  Field<std::int64_t> counts_;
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
    return {wholes_[group], floats_[group], wides_[group].get()};
  }
  std::size_t bytes() const override {
    return few_.bytes() + wides_.bytes() + wide_count_ * sizeof(detail::WideSum);
  }
  void clear() override {
    few_.clear();
    wides_.clear();
    wide_count_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    const io::Column column = rows.inputs[input_];
    if (column.all(Kind::real) &&
        few_.add(rows, column.numbers, [&](auto parts) { add_floats(parts, rows.storage); }))
      return;
    const auto wide_of = [&](std::size_t row) {
      return [&, row]() -> auto& { return wide(rows.groups[row], rows.storage); };
    };
    update_kind(Kind::integer, column, wholes_, rows,
                [&, numbers = column.numbers](std::int64_t& sum, std::size_t row) {
                  detail::add_whole(sum, numbers[row].integer, wide_of(row));
                });
    update_kind(Kind::real, column, floats_, rows,
                [&, numbers = column.numbers](detail::TwoDoubles& sum, std::size_t row) {
                  sum.add(numbers[row].real, wide_of(row));
                });
    update_kind(Kind::wide, column, wides_, rows,
                [&](auto& /*sum*/, std::size_t row) { wide_of(row)().add(column.wides[row]); });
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
      const auto rest = [&]() -> auto& { return wide(group, rows.storage); };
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

  [[gnu::always_inline]] void add_floats(detail::TwoDoubles floats, Group group, GroupStorage& storage) {
    detail::TwoDoubles& sum = floats_.for_writing(storage)[group];
    const auto rest = [&]() -> auto& { return wide(group, storage); };
    sum.add(floats.high, rest);
    sum.add(floats.low, rest);
  }

  void add_floats(std::span<const detail::TwoDoubles> by_group, GroupStorage& storage) {
    for (Group group = 0; group < by_group.size(); ++group) {
      if (by_group[group].used()) add_floats(by_group[group], group, storage);
    }
  }

  [[gnu::noinline]] detail::WideSum& wide(Group group, const GroupStorage& storage) {
    auto& sum = wides_.for_writing(storage)[group];
    wide_count_ += !sum;
    return sum ? *sum : *(sum = std::make_shared<detail::WideSum>());
  }

  std::size_t input_;
  Field<std::int64_t> wholes_;
  Field<detail::TwoDoubles> floats_;
  FewSums few_;  ///< Floats on their way there.
  SideArray<std::shared_ptr<detail::WideSum>> wides_;
  std::size_t wide_count_ = 0;
};

/// Sums value times weight, and the weights of the rows that have both. Each product is rounded, unless both
/// factors are whole; the sums are exact.
class WeightedSums final : public BoundedState {
 public:
  WeightedSums(std::size_t input, std::size_t weight) : input_(input), weight_(weight) {}

  Sums products{0};
  Sums weights{1};
  RowCounts missing{0};

  std::size_t bytes() const override { return products.bytes() + weights.bytes(); }
  void clear() override {
    for (BoundedState* part : parts()) part->clear();
  }
  void update(const GroupedBatch& rows) override {
    const io::Column& values = rows.inputs[input_];
    std::array<io::Column, 2> derived{io::Column(), rows.inputs[weight_]};
    multiply(values, derived[1], rows.groups.size());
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
    products.encode(group, out);
    weights.encode(group, out);
    missing.encode(group, out);
  }
  void merge(const GroupedBatch& rows, std::span<ByteReader> encoded) override {
    for (BoundedState* part : parts()) part->merge(rows, encoded);
  }

 private:
  std::array<BoundedState*, 3> parts() { return {&products, &weights, &missing}; }

  void multiply(const io::Column& values, const io::Column& factors, std::size_t rows) {
    product_column_.clear();
    if (values.all(Kind::real) && factors.all(Kind::real)) {
      double magnitude = 0;  // NaN after infinity times zero.
      io::Number* out = product_column_.numbers.data();
#pragma omp simd reduction(+ : magnitude)
      for (std::size_t row = 0; row < rows; ++row)
        magnitude += std::abs(out[row].real = values.numbers[row].real * factors.numbers[row].real);
      const bool defined = !std::isnan(magnitude);
      product_column_.present = defined ? bit(Kind::real) : 0;
      if (defined) return;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      const auto value = values.whole(row);
      const auto factor = factors.whole(row);
      Int128 product = 0;
      if (!value || !factor) {
        product_column_.set_real(row, values.real(row) * factors.real(row));
      } else if (__builtin_mul_overflow(*value, *factor, &product)) {
        throw detail::input_error(fmt::format("{} times its weight {} passes 128 bits", *value, *factor));
      } else {
        product_column_.set_whole(row, product);
      }
    }
  }

  std::size_t input_;
  std::size_t weight_;
  io::ColumnBuffer product_column_;
  std::array<Kind, detail::batch_rows> weight_kinds_;
};

/// `divisor(group)` gives a mean's.
template <class Divisor>
void add_sum_result(AggregateSet& aggregates, const Aggregate& aggregate, const Sums& sums,
                    const RowCounts& missing, Divisor divisor) {
  const RowCounts& rows = aggregates.state<RowCounts>(no_input);
  if (aggregate.function == Aggregate::Function::mean) {
    return aggregates.add_result(aggregate.name, Kind::real,
                                 [&, divisor](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                                   const double total = rows[group] == missing[group] ? 0 : divisor(group);
                                   total == 0 ? column.set_missing(row)
                                              : column.set_real(row, sums[group].divided_by(total));
                                 });
  }
  aggregates.add_result(
      aggregate.name, Kind::integer,
      [&, name = aggregate.name](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
        const detail::SumParts sum = sums[group];
        if (rows[group] == missing[group]) return column.set_missing(row);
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
    return add_sum_result(aggregates, aggregate, sums.products, sums.missing,
                          [&sums](std::size_t group) { return sums.weights[group].rounded(); });
  }
  const ValueCounts values(aggregates, input);
  add_sum_result(aggregates, aggregate, aggregates.state<Sums>(input), values.missing,
                 [values](std::size_t group) { return static_cast<double>(values[group]); });
}

}  // namespace fanin::table
