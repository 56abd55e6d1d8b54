// median and quantile.

#include <algorithm>
#include <numeric>

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/group_values.hpp"
#include "table/groupby/histogram_search.hpp"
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
using Neighbours = std::pair<OrderedNumber, OrderedNumber>;

template <class Value>
Neighbours neighbours(std::span<Value> values, Position position, PaddedItems<Value>& scratch) {
  const auto [below, above] = select_neighbours(values, position.below, scratch.assign(values.size()));
  return {OrderedNumber::of_real(below), OrderedNumber::of_real(position.fraction > 0 ? above : below)};
}

Neighbours neighbours(std::span<OrderedNumber> values, Position position) {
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

/// A group's values are float32 values, doubles and large integers, each in a list of its own.
class Quantiles final : public HolisticState {
 public:
  explicit Quantiles(std::size_t input) : input_(input) {}

  std::vector<double> wanted;

  std::size_t bytes() const override {
    // A group with several kinds of values is copied into the widest.
    const std::size_t mixed = large_.size() > 0 || (floats_.size() > 0 && doubles_.size() > 0)
                                  ? floats_.size() + doubles_.size() + large_.size()
                                  : 0;
    return floats_.bytes() + doubles_.bytes() + large_.bytes() + mixed * sizeof(OrderedNumber);
  }
  void clear() override {
    drop_values();
    search_.reset();
  }

  void update(const GroupedBatch& rows) override {
    const io::Column& column = rows.inputs[input_];
    column.float32 && (column.present & io::whole_kinds) == 0 ? add_rows(floats_, column, rows)
                                                              : add_rows(doubles_, column, rows);
    if (search_) move_to_search(rows.storage);
  }

  bool update_runs(const GroupedRuns& rows) override {
    const io::Column& column = rows.inputs.columns[input_];
    const std::optional<Reals> values = Reals::of(column);
    if (!values || column.encoding != io::Encoding::flat || (values->may_miss && !rows.ascending))
      return false;
    values->narrow ? add_runs(floats_, values->values, rows) : add_runs(doubles_, values->values, rows);
    return true;
  }

  /// Each list is its size in bytes, and its bytes. The float32 values come first, and only if there are any.
  /// Their size has 1 added, by which a reader tells them from doubles.
  bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) override {
    bool more = false;
    const auto put = [&](std::string_view bytes, std::size_t mark) {
      put_varint(out, bytes.size() + mark);
      out.append(bytes);
    };
    if (const std::string_view floats = floats_.part_of(group, first, count, more); !floats.empty())
      put(floats, 1);
    put(doubles_.part_of(group, first, count, more), 0);
    put(large_.part_of(group, first, count, more), 0);
    return more;
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      detail::ByteReader& in = encoded[row];
      std::size_t size = in.varint();
      if (size % 2 == 1) {
        floats_.add_bytes(rows.groups[row], in.take(size - 1), size - 1);
        size = in.varint();
      }
      doubles_.add_bytes(rows.groups[row], in.take(size), size);
      size = in.varint();
      large_.add_bytes(rows.groups[row], in.take(size), size);
    }
    if (search_) move_to_search(rows.storage);
  }

  void finish(GroupStorage& storage) override {
    floats_.sort(storage.size());
    doubles_.sort(storage.size());
    large_.sort(storage.size());
  }

  void start_search(detail::Memory& memory) override { search_.emplace(memory, false); }
  /// Each quantile has two goals: the values below and above it.
  void search(std::size_t groups, detail::Runtime* all_ranks) override {
    search_->run(groups, all_ranks, [&](const HistogramSearch::Mass& total) {
      std::vector<HistogramSearch::Goal> goals;
      for (const double quantile : wanted) {
        const Position position(quantile, total.count);
        for (const std::uint64_t rank : {position.below, position.above()})
          goals.emplace_back([rank](const HistogramSearch::Mass& mass) { return mass.count > rank; });
      }
      return goals;
    });
  }

  /// `index` is that of the quantile in `wanted`.
  void write(std::size_t index, std::size_t group, io::ColumnBuffer& column, std::size_t row) {
    const std::uint64_t count =
        search_ ? search_->count(group)
                : floats_.of(group).size() + doubles_.of(group).size() + large_.of(group).size();
    if (count == 0) return column.set_missing(row);
    const Position position(wanted[index], count);
    const auto [below, above] =
        search_ ? Neighbours(as_searched(group, 2 * index), as_searched(group, 2 * index + 1))
                : select(group, position);
    interpolate(below, above, position.fraction, column, row);
  }

 private:
  void drop_values() {
    floats_.clear();
    doubles_.clear();
    large_.clear();
  }

  template <class Value>
  static void add_runs(GroupValues<Value>& list, const void* values, const GroupedRuns& rows) {
    rows.each([&](std::size_t row, std::size_t count, Group first) {
      std::copy_n(static_cast<const Value*>(values) + row, count,
                  rows.ascending ? list.add_to_range(first, count) : list.add_to_one(first, count));
    });
  }

  template <class Value>
  void add_rows(GroupValues<Value>& list, const io::Column& column, const GroupedBatch& rows) {
    const auto add = [&](std::span<const Group> groups) {
      return rows.has_one_group() ? list.add_to_one(0, groups.size()) : list.add_to_each(groups);
    };
    if (column.all(io::Kind::real)) {
      Value* values = add(rows.groups);
      const io::Number* numbers = column.numbers;
#pragma omp simd
      for (std::size_t row = 0; row < rows.groups.size(); ++row)
        values[row] = static_cast<Value>(numbers[row].real);
      return;
    }
    std::array<Group, detail::batch_rows> groups;
    std::array<Value, detail::batch_rows> values;
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      const double near = column.real(row);
      if (std::abs(near) >= large && column.kind(row) != io::Kind::real) {
        *large_.add_to_each(rows.groups.subspan(row, 1)) = OrderedNumber::at(column, row);
        continue;
      }
      groups[count] = rows.groups[row];
      values[count] = static_cast<Value>(near);
      count += !std::isnan(near);
    }
    if (count > 0) std::copy_n(values.begin(), count, add({groups.data(), count}));
  }

  void move_to_search(GroupStorage& storage) {
    finish(storage);
    for (Group group = 0; group < storage.size(); ++group) {
      search_->add<float>(group, floats_.of(group));
      search_->add<double>(group, doubles_.of(group));
      search_->add<StoredNumber>(group, large_.of(group));
    }
    drop_values();
  }

  /// The search does not know that a small whole number may be an integer.
  OrderedNumber as_searched(std::size_t group, std::size_t goal) const {
    const OrderedNumber found = search_->found(group, goal);
    return found.is_integer() ? found : ordered(found.near());
  }

  Neighbours select(std::size_t group, Position position) {
    const std::span floats = floats_.of(group);
    const std::span doubles = doubles_.of(group);
    const std::span integers = large_.of(group);
    if (!integers.empty()) {
      std::vector<OrderedNumber> all(integers.begin(), integers.end());
      all.resize(all.size() + floats.size() + doubles.size());
      const auto rest = std::ranges::transform(floats, all.begin() + std::ssize(integers), ordered).out;
      std::ranges::transform(doubles, rest, ordered);
      return neighbours(all, position);
    }
    if (doubles.empty()) return neighbours(floats, position, float_scratch_);
    if (floats.empty()) return neighbours(doubles, position, double_scratch_);
    std::ranges::copy(doubles,
                      std::ranges::copy(floats, widened_.assign(floats.size() + doubles.size())).out);
    return neighbours(widened_.all(), position, double_scratch_);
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
  GroupValues<float> floats_;
  GroupValues<double> doubles_;
  GroupValues<StoredNumber> large_;
  PaddedItems<float> float_scratch_;
  PaddedItems<double> double_scratch_;
  PaddedItems<double> widened_;
  std::optional<HistogramSearch> search_;
};

}  // namespace

void add_quantile(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  Quantiles& state = aggregates.state<Quantiles>(input);
  const std::size_t index = state.wanted.size();
  state.wanted.push_back(aggregate.parameter);
  aggregates.holistic_results.push_back(aggregates.results.size());
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state, index](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          state.write(index, group, column, row);
                        });
}

}  // namespace fanin::table
