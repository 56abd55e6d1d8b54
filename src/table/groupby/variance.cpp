// var, std, pvar, pstd and corr.

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/run_moments.hpp"
#include "table/groupby/strips.hpp"

namespace fanin::table {
namespace {

template <std::size_t N>
class MomentsState final : public BoundedState {
 public:
  template <class... Inputs>
  explicit MomentsState(std::size_t weight, Inputs... inputs) : weight_(weight), inputs_{inputs...} {}

  template <class Statistic>
  double result(std::size_t group, Statistic statistic) const {
    return statistic_of(moments_[group], wides_.find(group), statistic);
  }
  std::size_t bytes() const override { return wides_.bytes(); }
  void clear() override {
    wides_.clear();
    for (Strip& strip : strips_) strip.numbers.clear();
  }

  void update(const GroupedBatch& rows) override {
    const std::size_t count = rows.groups.size();
    const bool weighted = weight_ != no_input;
    if (rows.has_one_group() && !weighted) {
      return fill_strips(
          strips_, count, [&](std::size_t i) { return rows.inputs[inputs_[i]]; },
          [&] { flush_strips(rows.storage); });
    }
    bool plain = true;
    bool gaps = weighted;
    std::array<const SplitNumbers*, N> columns;
    std::array<const double*, N> near;
    for (std::size_t i = 0; i < N; ++i) {
      values_[i].clear();
      values_[i].append(rows.inputs[inputs_[i]], 0, count);
      plain &= values_[i].moderate() && !values_[i].has_rests();
      gaps |= values_[i].may_have_gaps();
      columns[i] = &values_[i];
      near[i] = values_[i].near();
    }
    weights_.clear();
    if (weighted) weights_.append(rows.inputs[weight_], 0, count);
    if (plain && weights_.moderate()) return add_plain_rows(rows, near, gaps);

    update_each(moments_, rows, [&](Moments<N>& moments, std::size_t row) {
      add_split_row(columns, weighted ? &weights_ : nullptr, row, moments,
                    [&]() -> auto& { return wides_.get(rows.groups[row], rows.storage); });
    });
  }
  bool update_runs(const GroupedRuns& rows) override {
    if constexpr (N == 1) {
      return runs_.update(rows, inputs_[0], weight_, moments_);
    } else {
      return false;
    }
  }
  void finish(GroupStorage& storage) override {
    flush_strips(storage);
    if constexpr (N == 1) runs_.flush(storage, moments_);
  }

  void encode(Group group, detail::ByteBuffer& out) const override {
    if (const WideMoments<N>* wide = wides_.find(group)) {
      detail::encode(out, wide_mark);
      detail::encode(out, *wide);
    }
    detail::encode(out, moments_[group]);
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    update_each(moments_, rows, [&](Moments<N>& moments, std::size_t row) {
      detail::ByteReader& in = encoded[row];
      if (detail::load<double>(in.position()) == wide_mark) [[unlikely]] {
        in.take(sizeof wide_mark);
        wides_.get(rows.groups[row], rows.storage).merge(detail::decoded<WideMoments<N>>(in));
      }
      moments.merge(detail::decoded<Moments<N>>(in));
    });
  }

 private:
  /// It stands where a weight would, and no weight is negative.
  static constexpr double wide_mark = -1;

  /// For moderate numbers without rests.
  void add_plain_rows(const GroupedBatch& rows, std::array<const double*, N> near, bool gaps) {
    const auto row_at = [near](std::size_t row, double weight) {
      typename Moments<N>::Vector values;
      values.back() = near.back()[row];
      values.front() = near.front()[row];
      return Moments<N>::of_row(values, Moments<N>::nothing, weight);
    };
    const auto complete = [near](std::size_t row) {
      return !std::isunordered(near.front()[row], near.back()[row]);
    };
    if (weight_ != no_input) {
      update_each(moments_, rows, [=, weights = weights_.near()](Moments<N>& moments, std::size_t row) {
        if (weights[row] > 0 && complete(row)) moments.merge(row_at(row, weights[row]));
      });
    } else if (gaps) {
      update_each(moments_, rows, [=](Moments<N>& moments, std::size_t row) {
        if (complete(row)) moments.add_unweighted(row_at(row, 1));
      });
    } else {
      update_each(moments_, rows,
                  [=](Moments<N>& moments, std::size_t row) { moments.add_unweighted(row_at(row, 1)); });
    }
  }

  void flush_strips(GroupStorage& storage) {
    if (strips_.front().numbers.size() == 0) return;
    std::array<const Strip*, N> closed;
    for (std::size_t i = 0; i < N; ++i) {
      strips_[i].close();
      closed[i] = &strips_[i];
    }
    add_strips<N>(closed, moments_.for_writing(storage)[0],
                  [&]() -> auto& { return wides_.get(0, storage); });
    for (Strip& strip : strips_) strip.numbers.clear();
  }

  std::size_t weight_;
  std::array<std::size_t, N> inputs_;
  std::array<SplitNumbers, N> values_;
  SplitNumbers weights_{moderate_weight};
  std::array<Strip, N> strips_;  ///< Rows of the first group, from while there was no other.
  RunMoments runs_;
  GroupField<Moments<N>> moments_;
  RareValues<WideMoments<N>> wides_;
};

template <std::size_t N, class Statistic>
void add_statistic(AggregateSet& aggregates, const std::string& name, const MomentsState<N>& state,
                   Statistic statistic) {
  aggregates.add_result(name, io::Kind::real,
                        [&state, statistic](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          column.set_real(row, state.result(group, statistic));
                        });
}

}  // namespace

void add_variance(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                  std::size_t weight) {
  using Function = Aggregate::Function;
  const bool root = aggregate.function == Function::std || aggregate.function == Function::pstd;
  const bool of_population = aggregate.function == Function::pvar || aggregate.function == Function::pstd;
  add_statistic(aggregates, aggregate.name, aggregates.state<MomentsState<1>>(weight, input),
                [=](const auto& moments) {
                  const auto variance = moments.variance(of_population);
                  return root ? std::sqrt(variance) : variance;
                });
}

void add_correlation(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t first,
                     std::size_t second, std::size_t weight) {
  add_statistic(aggregates, aggregate.name, aggregates.state<MomentsState<2>>(weight, first, second),
                [](const auto& moments) { return moments.correlation(); });
}

}  // namespace fanin::table
