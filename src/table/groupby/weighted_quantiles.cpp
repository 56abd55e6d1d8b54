// median and quantile with weights: numpy's `inverted_cdf`, from exact sums of the weights.

#include "fanin/exact_sum.hpp"
#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/group_values.hpp"
#include "table/groupby/histogram_search.hpp"
#include "table/groupby/selection.hpp"

namespace fanin::table {
namespace {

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
    search_.reset();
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
    if (search_) move_to_search(rows.storage);
  }

  bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) override {
    bool more = false;
    const std::string_view bytes = values_.part_of(group, first, count, more);
    put_varint(out, bytes.size());
    out.append(bytes);
    return more;
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      const std::size_t size = encoded[row].varint();
      values_.add_bytes(rows.groups[row], encoded[row].take(size), size);
    }
    if (search_) move_to_search(rows.storage);
  }
  void finish(GroupStorage& storage) override { values_.sort(storage.size()); }

  void start_search(detail::Memory& memory) override { search_.emplace(memory, true); }
  void search(std::size_t groups, detail::Runtime* all_ranks) override {
    search_->run(groups, all_ranks, [&](const HistogramSearch::Mass& total) {
      std::vector<HistogramSearch::Goal> goals;
      goals.reserve(wanted.size());
      for (const double quantile : wanted) {
        // As in `select_by_weight`, the quantile 1 is the greatest value, however small its weight.
        goals.emplace_back(
            [quantile, reaches = ReachesShare(quantile, total.weight)](const HistogramSearch::Mass& mass) {
              return quantile < 1 && reaches(mass.weight);
            });
      }
      return goals;
    });
  }

  /// `index` is that of the quantile in `wanted`.
  void write(std::size_t index, std::size_t group, io::ColumnBuffer& column, std::size_t row) {
    if (search_ ? search_->count(group) == 0 : values_.of(group).empty()) return column.set_missing(row);
    const OrderedNumber value =
        search_ ? search_->found(group, index) : select_by_weight(values_.of(group), wanted[index]);
    // As without weights, the result is a float unless that would lose digits.
    std::abs(value.near()) < 0x1p53 ? column.set_real(row, value.near()) : value.write_to(column, row);
  }

 private:
  void move_to_search(GroupStorage& storage) {
    finish(storage);
    for (Group group = 0; group < storage.size(); ++group)
      search_->add<WeightedValue>(group, values_.of(group));
    values_.clear();
  }

  std::size_t input_;
  std::size_t weight_;
  GroupValues<WeightedValue> values_;
  std::optional<HistogramSearch> search_;
};

}  // namespace

void add_weighted_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                           std::size_t weight) {
  auto& state = aggregates.state<WeightedQuantiles>(input, weight);
  const std::size_t index = state.wanted.size();
  state.wanted.push_back(aggregate.parameter);
  aggregates.holistic_results.push_back(aggregates.results.size());
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state, index](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          state.write(index, group, column, row);
                        });
}

}  // namespace fanin::table
