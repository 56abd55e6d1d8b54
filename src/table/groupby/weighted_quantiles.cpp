// median and quantile with weights: numpy's `inverted_cdf`, from exact sums of the weights.

#include <map>

#include "fanin/exact_sum.hpp"
#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/group_values.hpp"
#include "table/groupby/selection.hpp"

namespace fanin::table {
namespace {

struct WeightedValue {
  StoredNumber value;
  double weight;

  friend bool operator<(const WeightedValue& a, const WeightedValue& b) {
    return OrderedNumber(a.value) < OrderedNumber(b.value);
  }
};

ExactSum weight_of(std::span<const WeightedValue> values) {
  ExactSum sum;
  for (const WeightedValue& value : values) sum += value.weight;
  return sum;
}

/// Tells whether some of the weights are at least a share of them all. Like a quantile that was written in
/// decimals, their share is rounded to a double first: one of ten equal weights reaches 0.1.
class ReachesShare {
 public:
  ReachesShare(double share, const ExactSum& total) : share_(share), total_(nearest(total)) {}

  bool operator()(const ExactSum& weight) const {
    return static_cast<double>(nearest(weight) / total_) >= share_;
  }

 private:
  static long double nearest(const ExactSum& sum) {
    const double rounded = sum.value();
    if (std::isinf(rounded)) return sum.mean(std::uint64_t{1} << 63) * 0x1p63L;
    return static_cast<long double>(rounded) + (sum + -rounded).value();
  }

  double share_;
  long double total_;
};

OrderedNumber select_by_weight(std::span<WeightedValue> values, double quantile) {
  // The last weights may be too small to change the rounded share.
  if (quantile == 1) return std::max_element(values.begin(), values.end())->value;
  const ReachesShare reaches(quantile, weight_of(values));
  ExactSum below;
  while (values.size() > 1) {
    const std::size_t half = values.size() / 2;
    select_rank(values, half);
    ExactSum with_half = below + weight_of(values.first(half));
    if (reaches(with_half)) {
      values = values.first(half);
    } else {
      values = values.subspan(half);
      below = std::move(with_half);
    }
  }
  return values.front().value;
}

class WeightedQuantiles final : public HolisticState {
 public:
  WeightedQuantiles(std::size_t input, std::size_t weight) : input_(input), weight_(weight) {}

  std::vector<double> wanted;

  std::size_t bytes() const override { return values_.bytes(); }
  void clear() override {
    values_.clear();
    ranges_.clear();
    searches_.clear();
    pass_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    std::array<Group, detail::batch_rows> groups;
    std::array<WeightedValue, detail::batch_rows> values;
    std::size_t count = 0;
    each_ordered(rows.inputs[input_], rows.groups.size(), [&](std::size_t row, OrderedNumber value) {
      groups[count] = rows.groups[row];
      values[count] = {value, rows.inputs[weight_].real(row)};
      count += values[count].weight > 0;
    });
    std::copy_n(values.begin(), count, values_.add_to_each({groups.data(), count}));
    if (pass_ > 0) pass_over_values(rows.storage);
  }

  bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) override {
    return values_.encode(group, first, count, out);
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) values_.decode(rows.groups[row], encoded[row]);
    if (pass_ > 0) pass_over_values(rows.storage);
  }
  void finish(GroupStorage& storage) override { values_.sort(storage.size()); }

  void start_passes() override { pass_ = 1; }
  bool next_pass() override {
    for (auto& [target, search] : searches_)
      search.end_pass(ReachesShare(target.second, ranges_[target.first].mass));
    for (std::size_t group = 0; pass_ == 1 && group < ranges_.size(); ++group) {
      const ValueRange<ExactSum>& range = ranges_[group];
      for (const double quantile : wanted) {
        if (!range.empty())
          searches_.try_emplace({group, quantile}, quantile == 1 ? range.most : range.least, range.most);
      }
    }
    ++pass_;
    return std::ranges::any_of(searches_, [](const auto& entry) { return !entry.second.done(); });
  }

  void write(double quantile, std::size_t group, io::ColumnBuffer& column, std::size_t row) {
    const auto search = searches_.find({group, quantile});
    if (pass_ > 0 ? search == searches_.end() : values_.of(group).empty()) return column.set_missing(row);
    const OrderedNumber value =
        pass_ > 0 ? search->second.found() : select_by_weight(values_.of(group), quantile);
    // As without weights, the result is a float unless that would lose digits.
    std::abs(value.near()) < 0x1p53 ? column.set_real(row, value.near()) : value.write_to(column, row);
  }

 private:
  /// Shows the values just added to this pass, and forgets them.
  void pass_over_values(GroupStorage& storage) {
    finish(storage);
    ranges_.resize(storage.size());
    for (std::size_t group = 0; pass_ == 1 && group < ranges_.size(); ++group) {
      for (const auto& [value, weight] : values_.of(group)) ranges_[group].add(value, weight);
    }
    for (auto& [target, search] : searches_) {
      for (const auto& [value, weight] : values_.of(target.first)) search.see(value, weight);
    }
    values_.clear();
  }

  std::size_t input_;
  std::size_t weight_;
  GroupValues<WeightedValue> values_;

  int pass_ = 0;  ///< 0 while values are held.
  std::vector<ValueRange<ExactSum>> ranges_;
  std::map<std::pair<std::size_t, double>, HistogramSearch<ExactSum, 1024>>
      searches_;  ///< By group and quantile.
};

}  // namespace

void add_weighted_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                           std::size_t weight) {
  auto& state = aggregates.state<WeightedQuantiles>(input, weight);
  const double quantile = state.wanted.emplace_back(aggregate.parameter);
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state, quantile](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          state.write(quantile, group, column, row);
                        });
}

}  // namespace fanin::table
