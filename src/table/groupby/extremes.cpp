// min, max and top.

#include <fmt/core.h>

#include <algorithm>

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/ordered_number.hpp"

namespace fanin::table {
namespace {

/// The least or greatest value of each kind.
template <bool Greatest>
class MinOrMax final : public BoundedState {
 public:
  explicit MinOrMax(std::size_t input) : input_(input) {}

  std::size_t bytes() const override { return wides_.bytes() + texts_.bytes() + text_bytes_; }
  void clear() override {
    wides_.clear();
    texts_.clear();
    text_bytes_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    const io::Column column = rows.inputs[input_];
    update_kind(io::Kind::integer, column, integers_, rows,
                [&, numbers = column.numbers](std::int64_t& best, std::size_t row) {
                  const std::int64_t number = numbers[row].integer;
                  best = better(number, best) ? number : best;
                  if (number == no_integer) [[unlikely]] {
                    offer(wides_.for_writing(rows.storage)[rows.groups[row]], number);
                  }
                });
    update_kind(
        io::Kind::real, column, reals_, rows,
        [numbers = column.numbers](double& best, std::size_t row) { offer(best, numbers[row].real); });
    update_kind(io::Kind::wide, column, wides_, rows,
                [&](auto& best, std::size_t row) { offer(best, column.wides[row]); });
    update_kind(io::Kind::text, column, texts_, rows,
                [&](std::string& best, std::size_t row) { offer(best, column.texts[row]); });
  }

  io::Value operator[](std::size_t group) const {
    if (!texts_[group].empty()) return texts_[group];
    std::optional<io::Int128> whole = wides_[group];
    if (integers_[group] != no_integer) offer(whole, integers_[group]);
    const double real = reals_[group];
    if (std::isnan(real)) return whole ? io::Value(*whole) : io::Value();
    if (!whole) return real;
    const int order = io::order_of_whole_and_real(*whole, real);
    return (Greatest ? order >= 0 : order <= 0) ? io::Value(*whole) : io::Value(real);
  }

  void encode(Group group, detail::ByteBuffer& out) const override {
    const io::Value best = (*this)[group];
    put_varint(out, best.index());
    if (const auto* whole = std::get_if<io::Int128>(&best)) detail::encode(out, *whole);
    if (const auto* real = std::get_if<double>(&best)) detail::encode(out, *real);
    if (std::holds_alternative<std::string_view>(best)) detail::encode(out, texts_[group]);
  }

  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    merged_.clear();
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      detail::ByteReader& in = encoded[row];
      const auto kind = static_cast<io::Kind>(in.varint());
      if (kind == io::Kind::missing) merged_.set_missing(row);
      if (kind == io::Kind::wide) merged_.set_whole(row, detail::decoded<io::Int128>(in));
      if (kind == io::Kind::real) merged_.set_real(row, detail::decoded<double>(in));
      if (kind == io::Kind::text) merged_.set_text(row, merged_.keep(detail::decoded<std::string>(in)));
    }
    update({rows.groups, rows.storage, std::vector(input_ + 1, merged_.view())});
  }

 private:
  /// It marks a group without integers. As a value, it is kept among the wide ones.
  static constexpr std::int64_t no_integer = Greatest ? INT64_MIN : INT64_MAX;

  static bool better(const auto& a, const auto& b) { return Greatest ? a > b : a < b; }
  /// `best` starts as NaN, which is better than nothing. Adding 0 turns -0.0 into 0.0, so order does not
  /// matter.
  static void offer(double& best, double number) { best = better(best, number + 0.0) ? best : number + 0.0; }
  static void offer(std::optional<io::Int128>& best, io::Int128 number) {
    if (!best || better(number, *best)) best = number;
  }
  void offer(std::string& best, std::string_view text) {
    if (text.empty() || !(best.empty() || better(text, best))) return;
    text_bytes_ -= best.capacity();
    text_bytes_ += best.assign(text).capacity();
  }

  std::size_t input_;
  Field<std::int64_t> integers_{no_integer};
  Field<double> reals_{NAN};
  SideArray<std::optional<io::Int128>> wides_;
  SideArray<std::string> texts_;
  std::size_t text_bytes_ = 0;
  io::ColumnBuffer merged_;
};

template <bool Greatest>
void add_extreme_result(AggregateSet& aggregates, const std::string& name, std::size_t input) {
  aggregates.add_result(name, io::Kind::integer,
                        [&state = aggregates.state<MinOrMax<Greatest>>(input)](
                            io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          const io::Value best = state[group];
                          const auto* text = std::get_if<std::string_view>(&best);
                          column.set(row, text != nullptr ? column.keep(*text) : best);
                        });
}

/// Each group's greatest values, greatest first.
class TopValues final : public BoundedState {
 public:
  TopValues(std::size_t input, std::size_t count) : input_(input), count_(count) {}

  OrderedNumber at(std::size_t group, std::size_t place) const { return values_[group * count_ + place]; }
  std::size_t bytes() const override { return values_.bytes(); }
  void clear() override { values_.clear(); }

  void update(const GroupedBatch& rows) override {
    OrderedNumber* values = values_.for_writing(rows.storage, count_);
    each_ordered(rows.inputs[input_], rows.groups.size(), [&](std::size_t row, OrderedNumber value) {
      __builtin_prefetch(values + (rows.groups[std::min(row + 24, rows.groups.size() - 1)] + 1) * count_ - 1);
      offer(values + rows.groups[row] * count_, value);
    });
  }
  void encode(Group group, detail::ByteBuffer& out) const override {
    std::size_t held = 0;
    while (held < count_ && at(group, held).bits != 0) ++held;
    put_varint(out, held);
    for (std::size_t place = 0; place < held; ++place) detail::encode(out, at(group, place));
  }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    OrderedNumber* values = values_.for_writing(rows.storage, count_);
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      for (auto left = encoded[row].varint(); left > 0; --left)
        offer(values + rows.groups[row] * count_, detail::decoded<OrderedNumber>(encoded[row]));
    }
  }

 private:
  void offer(OrderedNumber* best, OrderedNumber value) const {
    std::size_t place = count_ - 1;
    if (!(best[place] < value)) return;
    for (; place > 0 && best[place - 1] < value; --place) best[place] = best[place - 1];
    best[place] = value;
  }

  std::size_t input_;
  std::size_t count_;
  SideArray<OrderedNumber> values_;
};

}  // namespace

OrderedNumber OrderedNumber::of_whole(io::Int128 number) {
  const auto near = static_cast<double>(number);
  const io::Int128 rest = std::abs(near) < 0x1p127 ? number - static_cast<io::Int128>(near) : INT64_MAX;
  if (rest != static_cast<std::int32_t>(rest)) {
    throw detail::input_error(
        fmt::format("{} has too many digits to be ranked exactly (the limit is 2^84)", number));
  }
  return from_parts(near, static_cast<std::int32_t>(rest), true);
}

void add_extreme(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  (aggregate.function == Aggregate::Function::max
       ? add_extreme_result<true>
       : add_extreme_result<false>)(aggregates, aggregate.name, input);
}

void add_top(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  const auto count = static_cast<std::size_t>(aggregate.parameter);
  const TopValues& top = aggregates.state<TopValues>(input, count);
  for (std::size_t place = 0; place < count; ++place) {
    aggregates.add_result(fmt::format("top{}_{}", place + 1, aggregate.columns[0]), io::Kind::integer,
                          [&top, place](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                            top.at(group, place).write_to(column, row);
                          });
  }
}

}  // namespace fanin::table
