#include "table/groupby/histogram_search.hpp"

#include <algorithm>
#include <numeric>

#include "table/groupby/merge_over_ranks.hpp"

namespace fanin::table {
namespace {

/// Starts a stored record. Its values follow, padded to a multiple of 8 bytes.
struct ValuesHeader {
  Group group;
  std::uint32_t count;
};

template <class Value>
constexpr std::size_t record_values = 4000 / sizeof(Value);

constexpr std::size_t value_types = 4;

template <class Value>
std::size_t list_of_values(std::size_t turn) {
  const std::size_t type = std::is_same_v<Value, float>          ? 0
                           : std::is_same_v<Value, double>       ? 1
                           : std::is_same_v<Value, StoredNumber> ? 2
                                                                 : 3;
  return turn * value_types + type;
}

template <class Value>
std::size_t padded_bytes(std::size_t count) {
  return (count * sizeof(Value) + 7) / 8 * 8;
}

template <class Value>
void store_values(detail::BlockStore& store, std::size_t turn, Group group, std::span<const Value> values) {
  for (std::size_t count = 0; !values.empty(); values = values.subspan(count)) {
    count = std::min(values.size(), record_values<Value>);
    const std::size_t bytes = sizeof(ValuesHeader) + padded_bytes<Value>(count);
    char* record = store.append(list_of_values<Value>(turn), bytes);
    detail::store(record + bytes - 8, std::uint64_t{0});
    detail::store(record, ValuesHeader{group, static_cast<std::uint32_t>(count)});
    std::memcpy(record + sizeof(ValuesHeader), values.data(), count * sizeof(Value));
  }
}

OrderedNumber place_in_order(double value) { return OrderedNumber::of_real(value); }
OrderedNumber place_in_order(StoredNumber value) { return value; }
OrderedNumber place_in_order(const WeightedValue& value) { return value.value; }

/// Copies the values from `least` to `greatest`, and returns how many those are.
template <class Value>
std::size_t copy_between(std::span<const Value> values, OrderedNumber least, OrderedNumber greatest,
                         Value* into) {
  std::size_t count = 0;
  if constexpr (std::is_floating_point_v<Value>) {
    // A bound may be an integer that lies between two doubles.
    double low = least.near();
    double high = greatest.near();
    if (OrderedNumber::of_real(low) < least) low = std::nextafter(low, HUGE_VAL);
    if (greatest < OrderedNumber::of_real(high)) high = std::nextafter(high, -HUGE_VAL);
#pragma GCC unroll 4
    for (const Value value : values) {
      into[count] = value;
      count += static_cast<std::size_t>(low <= value) & static_cast<std::size_t>(value <= high);
    }
  } else {
    for (const Value& value : values) {
      into[count] = value;
      count += place_in_order(value).bits - least.bits <= greatest.bits - least.bits;
    }
  }
  return count;
}

}  // namespace

inline void HistogramSearch::Bin::include(OrderedNumber value) {
  if (value < least) [[unlikely]] {
    least = value;
  }
  if (OrderedNumber(greatest) < value) [[unlikely]] {
    greatest = value;
  }
}

HistogramSearch::Mass HistogramSearch::Histogram::mass(std::size_t bin) const {
  return {bins[bin].count, weights.empty() ? ExactSum() : weights[bin]};
}

HistogramSearch::HistogramSearch(detail::Memory& memory, bool weighted)
    : weighted_(weighted), store_(memory, 2 * value_types) {}

void HistogramSearch::resize(Histogram& histogram, std::size_t bins) const {
  histogram.bins.resize(bins);
  histogram.weights.resize(weighted_ ? bins : 0);
}

template <class Value>
void HistogramSearch::add(Group group, std::span<const Value> values) {
  if (values.empty()) return;
  if (group >= totals_.bins.size()) resize(totals_, group + 1);
  Bin& total = totals_.bins[group];
  total.count += values.size();
  if constexpr (std::is_floating_point_v<Value>) {
    Value least = values.front();
    Value greatest = least;
#pragma omp simd reduction(min : least) reduction(max : greatest)
    for (std::size_t i = 0; i < values.size(); ++i) {
      least = values[i] < least ? values[i] : least;
      greatest = values[i] > greatest ? values[i] : greatest;
    }
    for (const Value bound : {least, greatest}) total.include(place_in_order(bound));
  } else {
    for (const Value& value : values) {
      total.include(place_in_order(value));
      if constexpr (std::is_same_v<Value, WeightedValue>) totals_.weights[group] += value.weight;
    }
  }
  store_values(store_, turn_, group, values);
}

template void HistogramSearch::add(Group, std::span<const float>);
template void HistogramSearch::add(Group, std::span<const double>);
template void HistogramSearch::add(Group, std::span<const StoredNumber>);
template void HistogramSearch::add(Group, std::span<const WeightedValue>);

void HistogramSearch::sum_over(detail::Runtime* all_ranks, Histogram& histogram) {
  if (all_ranks == nullptr) return;
  histogram = merge_over_ranks(*all_ranks, std::move(histogram), [](Histogram sum, const Histogram& other) {
    for (std::size_t i = 0; i < sum.bins.size(); ++i) {
      const Bin& bin = other.bins[i];
      if (bin.count == 0) continue;
      sum.bins[i].include(bin.least);
      sum.bins[i].include(bin.greatest);
      sum.bins[i].count += bin.count;
      if (!sum.weights.empty()) sum.weights[i] += other.weights[i];
    }
    return sum;
  });
}

void HistogramSearch::run(std::size_t groups, detail::Runtime* all_ranks, GoalsOf goals_of) {
  resize(totals_, groups);
  sum_over(all_ranks, totals_);
  goals_.resize(groups);
  found_.resize(groups);
  std::uint64_t stored = 0;
  for (Group group = 0; group < groups; ++group) {
    if (count(group) == 0) continue;
    stored += count(group);
    goals_[group] = goals_of(totals_.mass(group));
    found_[group].resize(goals_[group].size());
    std::vector<std::size_t> all_goals(goals_[group].size());
    std::iota(all_goals.begin(), all_goals.end(), 0);
    open({group, totals_.bins[group], {}, std::move(all_goals)});
  }

  while (!windows_.empty()) {
    lay_out_bins(all_ranks != nullptr ? all_ranks->comm.size() : 1);
    std::uint64_t in_windows = 0;
    for (const Window& window : windows_) in_windows += window.range.count;
    const bool drops_others = in_windows < stored / 4;
    fill_bins<float>(drops_others);
    fill_bins<double>(drops_others);
    fill_bins<StoredNumber>(drops_others);
    fill_bins<WeightedValue>(drops_others);
    if (drops_others) turn_ = 1 - turn_, stored = in_windows;
    sum_over(all_ranks, histogram_);
    for (const Window& window : std::exchange(windows_, {})) narrow(window);
  }
  for (std::size_t list = 0; list < store_.lists(); ++list) store_.clear(list);
}

void HistogramSearch::open(Window window) {
  if (OrderedNumber(window.range.least) < window.range.greatest) return windows_.push_back(std::move(window));
  for (const std::size_t goal : window.goals) found_[window.group][goal] = window.range.least;
}

void HistogramSearch::lay_out_bins(std::size_t ranks) {
  // A histogram stays far smaller than the values that a rank has in it, and than its memory. The tree holds
  // several at a time.
  constexpr std::size_t values_per_bin = 256;
  constexpr std::size_t budget_per_bin = 2048;
  const std::size_t most_bins = std::clamp<std::size_t>(
      store_.memory().budget().working_set() / budget_per_bin / windows_.size(), 4, 1024);
  std::size_t all_bins = 0;
  for (Window& window : windows_) {
    const auto& [least, greatest, count] = window.range;
    const std::size_t bins = std::min(most_bins, std::max<std::size_t>(count / ranks / values_per_bin, 32));
    const std::uint64_t span =
        least.high != greatest.high ? greatest.high - least.high : greatest.low - least.low;
    for (window.shift = 0; span >> window.shift >= bins;) ++window.shift;
    window.bins = (span >> window.shift) + 1;
    window.first_bin = std::exchange(all_bins, all_bins + window.bins);
  }
  histogram_ = {};
  resize(histogram_, all_bins);
}

template <class Value>
void HistogramSearch::fill_bins(bool drops_others) {
  std::array<Value, record_values<Value>> room;
  store_.read(list_of_values<Value>(turn_), [&](std::string_view bytes) {
    for (detail::ByteReader block(bytes); !block.done();) {
      const auto header = detail::load<ValuesHeader>(block.take(sizeof(ValuesHeader)));
      const std::span values(reinterpret_cast<const Value*>(block.take(padded_bytes<Value>(header.count))),
                             header.count);
      auto window = std::partition_point(windows_.begin(), windows_.end(),
                                         [&](const Window& one) { return one.group < header.group; });
      for (; window != windows_.end() && window->group == header.group; ++window) {
        const Bin& range = window->range;
        std::span<const Value> inside = values;
        if (range.count < count(header.group))
          inside = {room.data(), copy_between(values, range.least, range.greatest, room.data())};
        count_values(*window, inside);
        if (drops_others) store_values(store_, 1 - turn_, header.group, inside);
      }
    }
  });
  if (drops_others) store_.clear(list_of_values<Value>(turn_));
}

template <class Value>
void HistogramSearch::count_values(const Window& window, std::span<const Value> values) {
  const StoredNumber least = window.range.least;
  // Only integers beyond 2^53 can share their nearest double, and differ in the low word.
  const bool by_high_word = least.high != window.range.greatest.high;
  const int shift = window.shift;
  Bin* const bins = histogram_.bins.data() + window.first_bin;
  for (const Value& value : values) {
    const StoredNumber place = place_in_order(value);
    const std::size_t bin = (by_high_word ? place.high - least.high : place.low - least.low) >> shift;
    bins[bin].include(place);
    ++bins[bin].count;
    if constexpr (std::is_same_v<Value, WeightedValue>)
      histogram_.weights[window.first_bin + bin] += value.weight;
  }
}

void HistogramSearch::narrow(const Window& window) {
  std::vector<std::size_t> ahead = window.goals;
  Mass below = window.below;
  for (std::size_t bin = window.first_bin; !ahead.empty(); ++bin) {
    if (histogram_.bins[bin].count == 0) continue;
    const Mass own = histogram_.mass(bin);
    Mass with_bin{below.count + own.count, below.weight + own.weight};
    const bool is_last = bin + 1 == window.first_bin + window.bins;  // It holds the greatest value.
    const auto reached = std::partition(ahead.begin(), ahead.end(), [&](std::size_t goal) {
      return !is_last && !goals_[window.group][goal](with_bin);
    });
    if (reached != ahead.end()) open({window.group, histogram_.bins[bin], below, {reached, ahead.end()}});
    ahead.erase(reached, ahead.end());
    below = std::move(with_bin);
  }
}

}  // namespace fanin::table
