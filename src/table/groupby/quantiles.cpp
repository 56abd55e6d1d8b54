// median and quantile.

#include <algorithm>
#include <map>
#include <numeric>

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/group_values.hpp"
#include "table/groupby/run_kernels.hpp"
#include "table/groupby/selection.hpp"

namespace fanin::table {
namespace {

/// Where a quantile lies among `count` sorted values: `fraction` of the way from value `below` to the next.
struct Position {
  Position(double quantile, std::uint64_t count) {
    const double exact = quantile * static_cast<double>(count - 1);
    below = std::min(static_cast<std::uint64_t>(exact), count - 1);
    fraction = exact - static_cast<double>(below);
  }
  std::uint64_t above() const { return below + (fraction > 0 ? 1 : 0); }

  std::uint64_t below;
  double fraction;
};

/// The two values between which a quantile lies.
template <class Value>
std::pair<Value, Value> neighbours(std::span<Value> values, Position position) {
  select_rank(values, position.below);
  return {values[position.below], position.fraction > 0
                                      ? *std::min_element(values.begin() + position.above(), values.end())
                                      : values[position.below]};
}

/// Integers below this are held as doubles.
constexpr double large = 0x1p53;

OrderedNumber ordered(double number) {
  return std::abs(number) < large && number == std::trunc(number)
             ? OrderedNumber::of_integer(static_cast<std::int64_t>(number))
             : OrderedNumber::of_real(number);
}

class Quantiles final : public HolisticState {
 public:
  explicit Quantiles(std::size_t input) : input_(input) {}

  std::vector<double> wanted;

  std::size_t bytes() const override {
    const std::size_t mixed = large_.size() > 0 ? plain_.size() + large_.size() : 0;
    return plain_.bytes() + large_.bytes() + mixed * sizeof(OrderedNumber);
  }
  void clear() override {
    drop_values();
    spans_.clear();
    searches_.clear();
    pass_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    const io::Column column = rows.inputs[input_];
    if (column.all(io::Kind::real)) {
      double* values = plain_.add_to_each(rows.groups);
#pragma omp simd
      for (std::size_t row = 0; row < rows.groups.size(); ++row) values[row] = column.numbers[row].real + 0.0;
    } else {
      add_any_numbers(column, rows.groups);
    }
    if (pass_ > 0) pass_over_values(rows.storage);
  }

  bool update_runs(const GroupedRuns& rows) override {
    const io::Column& column = rows.inputs.columns[input_];
    const std::optional<Reals> values = Reals::of(column);
    if (!values || column.encoding != io::Encoding::flat || (values->may_miss && !rows.ascending))
      return false;
    rows.each([&](std::size_t row, std::size_t count, Group first) {
      double* into = rows.ascending ? plain_.add_to_range(first, count) : plain_.add_to_one(first, count);
      // Adding 0 turns -0.0 into 0.0.
      const io::Column part =
          values->narrow ? io::packed_column(static_cast<const float*>(values->from(row).values), false)
                         : io::packed_column(static_cast<const double*>(values->from(row).values), false);
      io::scale_numbers(part, count, 1.0, 0.0, into);
    });
    return true;
  }

  /// The doubles and the large integers, each as a run of bytes.
  bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) override {
    const bool more = plain_.encode(group, first, count, out);
    return large_.encode(group, first, count, out) || more;
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      plain_.decode(rows.groups[row], encoded[row]);
      large_.decode(rows.groups[row], encoded[row]);
    }
    if (pass_ > 0) pass_over_values(rows.storage);
  }

  void start_passes() override { pass_ = 1; }
  bool next_pass() override {
    for (auto& [target, search] : searches_)
      search.end_pass([rank = target.second](std::uint64_t count) { return count > rank; });
    for (std::size_t group = 0; pass_ == 1 && group < groups_; ++group) {
      const auto& [least, most, count] = spans_[group];
      for (std::size_t i = 0; count > 0 && i < wanted.size(); ++i) {
        const Position position(wanted[i], count);
        for (const std::uint64_t rank : {position.below, position.above()})
          searches_.try_emplace({group, rank}, least, most);
      }
    }
    ++pass_;
    return std::ranges::any_of(searches_, [](const auto& entry) { return !entry.second.done(); });
  }

  void finish(GroupStorage& storage) override {
    plain_.sort(storage.size());
    large_.sort(storage.size());
  }

  void write(double quantile, std::size_t group, io::ColumnBuffer& column, std::size_t row) {
    const std::uint64_t count =
        pass_ > 0 ? spans_[group].mass : plain_.of(group).size() + large_.of(group).size();
    if (count == 0) return column.set_missing(row);
    const Position position(quantile, count);
    const auto [below, above] = find(group, position);
    interpolate(below, above, position.fraction, column, row);
  }

 private:
  void drop_values() {
    plain_.clear();
    large_.clear();
  }

  void add_any_numbers(const io::Column& column, std::span<const Group> groups) {
    std::array<Group, detail::batch_rows> plain_groups;
    std::array<double, detail::batch_rows> plain_values;
    std::size_t count = 0;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      const double near = column.real(row);
      if (std::abs(near) >= large && column.kind(row) != io::Kind::real) {
        *large_.add_to_each(groups.subspan(row, 1)) = OrderedNumber::at(column, row);
        continue;
      }
      plain_groups[count] = groups[row];
      plain_values[count] = near + 0.0;
      count += !std::isnan(near);
    }
    std::copy_n(plain_values.begin(), count, plain_.add_to_each({plain_groups.data(), count}));
  }

  /// Shows the values just added to this pass, and forgets them.
  void pass_over_values(GroupStorage& storage) {
    finish(storage);
    groups_ = storage.size();
    const auto each = [&](std::size_t group, auto visit) {
      for (const double value : plain_.of(group)) visit(ordered(value));
      for (const OrderedNumber value : large_.of(group)) visit(value);
    };
    for (std::size_t group = 0; pass_ == 1 && group < groups_; ++group)
      each(group, [&span = spans_.for_writing(storage)[group]](OrderedNumber value) { span.add(value, 1U); });
    for (auto& [target, search] : searches_)
      each(target.first, [&search = search](OrderedNumber value) { search.see(value, 1U); });
    drop_values();
  }

  std::pair<OrderedNumber, OrderedNumber> find(std::size_t group, Position position) {
    if (pass_ > 0)
      return {searches_.at({group, position.below}).found(), searches_.at({group, position.above()}).found()};
    const std::span plain = plain_.of(group);
    const std::span large_values = large_.of(group);
    if (plain.empty()) return neighbours(large_values, position);
    if (large_values.empty()) {
      const auto [below, above] = neighbours(plain, position);
      return {OrderedNumber::of_real(below), OrderedNumber::of_real(above)};
    }
    std::vector<OrderedNumber> mixed(plain.size() + large_values.size());
    std::ranges::copy(large_values, std::ranges::transform(plain, mixed.begin(), ordered).out);
    return neighbours(std::span(mixed), position);
  }

  static void interpolate(OrderedNumber below, OrderedNumber above, double fraction, io::ColumnBuffer& column,
                          std::size_t row) {
    const double low = below.near();
    const double high = above.near();
    if (below.is_integer() && above.is_integer() && std::max(std::abs(low), std::abs(high)) >= large) {
      const long double step = static_cast<long double>(above.whole() - below.whole()) * fraction;
      if (step == std::floor(step))
        return column.set_whole(row, below.whole() + static_cast<io::Int128>(step));
      return column.set_real(row, static_cast<double>(static_cast<long double>(below.whole()) + step));
    }
    if (low == high) return column.set_real(row, low);
    if (fraction == 0.5) return column.set_real(row, std::midpoint(low, high));
    column.set_real(row, std::isfinite(high - low) ? low + (high - low) * fraction
                                                   : low * (1 - fraction) + high * fraction);
  }

  std::size_t input_;
  GroupValues<double> plain_;
  GroupValues<OrderedNumber> large_;

  int pass_ = 0;  ///< 0 while values are held.
  std::size_t groups_ = 0;
  SideArray<ValueRange<std::uint64_t>> spans_;
  std::map<std::pair<std::size_t, std::uint64_t>, HistogramSearch<std::uint64_t, 4096>>
      searches_;  ///< By group and rank.
};

}  // namespace

void add_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  Quantiles& state = aggregates.state<Quantiles>(input);
  const double quantile = state.wanted.emplace_back(aggregate.parameter);
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state, quantile](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          state.write(quantile, group, column, row);
                        });
}

}  // namespace fanin::table
