// median and quantile.

#include <algorithm>
#include <map>
#include <numeric>

#include "table/groupby/ordered.hpp"
#include "table/groupby/plan.hpp"

namespace fanin::table {
namespace {

using detail::Uint128;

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

/// Moves the value of rank `rank` to its place, with no greater one before it and no lesser one after.
void select_rank(std::span<Ordered> values, std::size_t rank) {
  // Partitioning without branches is several times faster, but has no bound on its steps.
  for (int steps = 0; values.size() > 16 && steps < 40; ++steps) {
    const Ordered first = values[values.size() / 4];
    const Ordered second = values[values.size() / 2];
    const Ordered pivot =
        std::max(std::min(first, second), std::min(std::max(first, second), values[values.size() / 4 * 3]));
    const auto partition_below = [&](Ordered bound) {
      std::size_t count = 0;
      for (Ordered& place : values) {
        const Ordered value = place;
        place = std::exchange(values[count], value);
        count += value < bound;
      }
      return count;
    };
    std::size_t cut = partition_below(pivot);
    if (cut == 0) {  // The pivot is the least value, and may repeat.
      cut = partition_below({pivot.bits + 1});
      if (rank < cut) return;
    }
    values = rank < cut ? values.first(cut) : values.subspan(cut);
    rank -= rank < cut ? 0 : cut;
  }
  std::nth_element(values.begin(), values.begin() + rank, values.end());
}

/// Finds the value of one rank without holding the values: each pass narrows its range 4,096 times.
class RankSearch {
 public:
  RankSearch(std::uint64_t rank, Ordered least, Ordered most)
      : rank_(rank), least_(least.bits), most_(most.bits) {
    start_pass();
  }

  bool done() const { return least_ == most_; }
  Ordered found() const { return {least_}; }

  void see(Ordered value) {
    if (done() || value.bits < least_ || value.bits > most_) return;
    bins_[static_cast<std::size_t>((value.bits - least_) >> shift_)].add(value);
  }
  void end_pass() {
    if (done()) return;
    const Bin* bin = bins_.data();
    for (; rank_ >= bin->count; ++bin) rank_ -= bin->count;
    least_ = bin->least.bits;
    most_ = bin->most.bits;
    start_pass();
  }

  struct Bin {
    Ordered least{~Uint128{0}};
    Ordered most;
    std::uint64_t count = 0;

    void add(Ordered value) { *this = {std::min(least, value), std::max(most, value), count + 1}; }
  };

 private:
  static constexpr std::size_t bin_count = 4096;

  void start_pass() {
    for (shift_ = 0; (most_ - least_) >> shift_ >= bin_count;) ++shift_;
    bins_.assign(bin_count, {});
  }

  std::uint64_t rank_;
  Uint128 least_;
  Uint128 most_;
  int shift_ = 0;
  std::vector<Bin> bins_;
};

class Quantiles final : public HolisticState {
 public:
  explicit Quantiles(std::size_t input) : input_(input) {}

  std::vector<double> wanted;

  std::size_t bytes() const override {
    return 2 * values_.size() * sizeof(Ordered);
  }  // `finish` copies them.
  void clear() override {
    values_.clear();
    spans_.clear();
    searches_.clear();
    pass_ = 0;
  }

  void update(const GroupedRows& rows) override {
    const auto each = [&](auto visit) {
      each_ordered(rows.inputs[input_], rows.groups.size(),
                   [&](std::size_t row, Ordered value) { visit(rows.groups[row], value); });
    };
    if (pass_ == 0) {
      make_room(values_, values_.size() + rows.groups.size());
      return each([this](Group group, Ordered value) { values_.push_back({value.bits | group << 1}); });
    }
    if (pass_ == 1)
      return each([spans = spans_.for_writing(groups_ = rows.total_groups)](Group group, Ordered value) {
        spans[group].add(value);
      });
    for (auto& [target, search] : searches_) {
      each([&search = search, own = target.first](Group group, Ordered value) {
        if (group == own) search.see(value);
      });
    }
  }

  void start_passes() override { pass_ = 1; }
  bool next_pass() override {
    for (auto& [target, search] : searches_) search.end_pass();
    for (std::size_t group = 0; pass_ == 1 && group < groups_; ++group) {
      const auto& [least, most, count] = spans_[group];
      for (std::size_t i = 0; count > 0 && i < wanted.size(); ++i) {
        const Position position(wanted[i], count);
        for (const std::uint64_t rank : {position.below, position.above()})
          searches_.try_emplace({group, rank}, rank, least, most);
      }
    }
    ++pass_;
    return std::ranges::any_of(searches_, [](const auto& entry) { return !entry.second.done(); });
  }

  /// A counting sort by group.
  void finish(std::size_t total_groups) override {
    const auto group_of = [](Ordered value) { return static_cast<std::uint32_t>(value.bits) >> 1; };
    if (total_groups == 1) {
      starts_ = {0, values_.size()};
      return by_group_.swap(values_);
    }
    starts_.assign(total_groups + 2, 0);
    for (const Ordered value : values_) ++starts_[group_of(value) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    if (by_group_.size() < values_.size()) by_group_.resize(values_.size());
    for (const Ordered value : values_) by_group_[starts_[group_of(value) + 1]++] = value;
  }

  void write(double quantile, std::size_t group, io::ColumnBuffer& column, std::size_t row) {
    const std::span<Ordered> values(by_group_.data() + starts_[group], starts_[group + 1] - starts_[group]);
    const std::uint64_t count = pass_ > 0 ? spans_[group].count : values.size();
    if (count == 0) return column.set_missing(row);
    const Position position(quantile, count);
    Ordered below;
    Ordered above;
    if (pass_ > 0) {
      below = searches_.at({group, position.below}).found();
      above = searches_.at({group, position.above()}).found();
    } else {
      select_rank(values, position.below);
      below = values[position.below];
      above =
          position.fraction > 0 ? *std::min_element(values.begin() + position.above(), values.end()) : below;
    }
    interpolate(below, above, position.fraction, column, row);
  }

 private:
  static void interpolate(Ordered below, Ordered above, double fraction, io::ColumnBuffer& column,
                          std::size_t row) {
    const double low = below.near();
    const double high = above.near();
    if (below.is_integer() && above.is_integer() && std::max(std::abs(low), std::abs(high)) >= 0x1p53) {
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
  detail::LargeVector<Ordered> values_;  ///< Each with its group in its spare bits.
  detail::LargeVector<Ordered> by_group_;
  std::vector<std::size_t> starts_;

  int pass_ = 0;  ///< 0 while values are held.
  std::size_t groups_ = 0;
  LazyArray<RankSearch::Bin> spans_;
  std::map<std::pair<std::size_t, std::uint64_t>, RankSearch> searches_;  ///< By group and rank.
};

}  // namespace

void plan_quantile(Plan& plan, const Aggregate& aggregate, std::size_t input) {
  Quantiles& state = plan.state<Quantiles>(input);
  const double quantile = state.wanted.emplace_back(aggregate.parameter);
  plan.add_result(aggregate.name, io::Kind::real,
                  [&state, quantile](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                    state.write(quantile, group, column, row);
                  });
}

}  // namespace fanin::table
