// min, max and top.

#include <fmt/format.h>

#include <algorithm>

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/extreme_kernels.hpp"
#include "table/groupby/extreme_texts.hpp"
#include "table/groupby/ordered_number.hpp"
#include "table/groupby/result_columns.hpp"
#include "table/groupby/run_kernels.hpp"
#include "table/numbers.hpp"

namespace fanin::table {
namespace {

/// The least or greatest value of each kind.
template <bool Greatest>
class MinOrMax final : public BoundedState {
 public:
  explicit MinOrMax(std::size_t input) : input_(input) {}

  ExtremeTexts<Greatest, NoPayload> texts;

  std::size_t bytes() const override { return wides_.bytes() + texts.bytes(); }
  void clear() override {
    wides_.clear();
    texts.clear();
  }

  void update(const GroupedBatch& rows) override {
    if (!rows.has_one_group()) return add(rows, rows.inputs[input_]);
    by_kind(rows.inputs[input_], rows.groups.size(), [&](std::size_t count, io::Column column) {
      io::Number best{};
      if (column.all(io::Kind::real)) {
        best.real = extreme_of({column.numbers, false, false}, count, Greatest);
      } else if (column.all(io::Kind::integer)) {
        best.integer = best_integer(column.numbers, count);
      } else {
        return add({rows.groups.first(count), rows.storage, {}}, column);
      }
      column.numbers = &best;
      add({rows.groups.first(1), rows.storage, {}}, column);
    });
  }

  bool update_runs(const GroupedRuns& rows) override {
    const io::Column& column = rows.inputs.columns[input_];
    const std::optional<Reals> values = Reals::of(column);
    if (!values || column.encoding != io::Encoding::flat) return false;
    const auto best = reals_.for_writing(rows.storage);
    if (rows.ascending) {
      for (const auto [row, count, first, lines] : rows.runs)
        keep_each_extreme(values->from(row), {count, lines, rows.inputs.runs.length}, Greatest,
                          &best[rows.base + first]);
      return true;
    }
    rows.each([&](std::size_t row, std::size_t count, Group first) {
      if (const double extreme = extreme_of(values->from(row), count, Greatest); !std::isnan(extreme))
        offer(best[first], extreme);
    });
    return true;
  }

  void export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const override {
    put_varint(out, bytes() > 0 ? 1 : 0);
    if (bytes() > 0) return BoundedState::export_groups(groups, out);
    integers_.export_to(groups, out);
    reals_.export_to(groups, out);
  }
  void import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) override {
    if (in.varint() != 0) return BoundedState::import_groups(groups, storage, in);
    integers_.import(groups, storage, in, [](std::int64_t& best, std::int64_t other, Group) {
      best = better(other, best) ? other : best;
    });
    reals_.import(groups, storage, in, [](double& best, double other, Group) {
      if (!std::isnan(other)) offer(best, other);
    });
  }

  /// Writes the results of some groups if it holds only integers or only floats, and returns whether it has.
  bool fill_plainly(std::size_t first, std::size_t count, io::ColumnBuffer& column) const {
    if (bytes() > 0 || (integers_.exists() && reals_.exists())) return false;
    if (!integers_.exists()) return fill_reals(column, count, reals_.reader(first, count)), true;
    fill_integers(column, count, integers_.reader(first, count),
                  [](std::size_t /*row*/, std::int64_t best) { return best == no_integer; });
    return true;
  }
  io::Value operator[](std::size_t group) const {
    const auto* text = texts.best(group);
    const io::Value number = best_number(group);
    // Only a 0 can stand beside text, and it is the least of sizes.
    return text != nullptr && (Greatest || is_missing(number)) ? io::Value(text->text) : number;
  }

  /// A kind and a value. Other texts that may be the best come before those, each with its own mark.
  void encode(Group group, detail::ByteBuffer& out) const override {
    const auto [by_bytes, by_meaning] = texts.kept(group);
    const auto put_further = [&](const std::string& text) {
      if (text.empty()) return;
      put_varint(out, further_text);
      detail::encode(out, text);
    };
    put_further(by_meaning->text);
    io::Value best = best_number(group);
    if (!is_missing(best)) put_further(by_bytes->text);
    if (is_missing(best) && !by_bytes->text.empty()) best = by_bytes->text;
    put_varint(out, best.index());
    if (const auto* whole = std::get_if<io::Int128>(&best)) detail::encode(out, *whole);
    if (const auto* real = std::get_if<double>(&best)) detail::encode(out, *real);
    if (std::holds_alternative<std::string_view>(best)) detail::encode(out, by_bytes->text);
  }

  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    thread_local io::ColumnBuffer merged;  // One for all states, of which a wide table has thousands.
    merged.clear();
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      detail::ByteReader& in = encoded[row];
      const auto take_text = [&] {
        texts.offering(rows.storage)(rows.groups[row], detail::decoded<std::string>(in), no_payload);
      };
      std::uint64_t mark = in.varint();
      for (; mark == further_text; mark = in.varint()) take_text();
      const auto kind = static_cast<io::Kind>(mark);
      if (kind == io::Kind::text) take_text();
      if (kind == io::Kind::missing || kind == io::Kind::text) merged.set_missing(row);
      if (kind == io::Kind::wide) merged.set_whole(row, detail::decoded<io::Int128>(in));
      if (kind == io::Kind::real) merged.set_real(row, detail::decoded<double>(in));
    }
    add(rows, merged.view());
  }

 private:
  static constexpr std::uint64_t further_text = std::variant_size_v<io::Value>;
  /// It marks a group without integers. As a value, it is kept among the wide ones.
  static constexpr std::int64_t no_integer = Greatest ? INT64_MIN : INT64_MAX;

  static bool better(const auto& a, const auto& b) { return Greatest ? a > b : a < b; }
  /// `best` starts as NaN, which is better than nothing. Adding 0 turns -0.0 into 0.0, so order does not
  /// matter.
  static void offer(double& best, double number) { best = better(best, number + 0.0) ? best : number + 0.0; }
  static void offer(std::optional<io::Int128>& best, io::Int128 number) {
    if (!best || better(number, *best)) best = number;
  }
  static NoPayload no_payload() { return {}; }

  static std::int64_t best_integer(const io::Number* numbers, std::size_t count) {
    std::int64_t best = no_integer;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < count; ++row)
      best = better(numbers[row].integer, best) ? numbers[row].integer : best;
    return best;
  }

  void add(const GroupedBatch& rows, const io::Column column) {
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
    if (!column.may_hold(io::Kind::text)) return;
    const auto offer_text = texts.offering(rows.storage);
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      texts.prefetch(rows.groups[std::min(row + 16, rows.groups.size() - 1)]);
      if (column.kind(row) == io::Kind::text) offer_text(rows.groups[row], column.texts[row], no_payload);
    }
  }

  io::Value best_number(std::size_t group) const {
    std::optional<io::Int128> whole = wides_[group];
    if (integers_[group] != no_integer) offer(whole, integers_[group]);
    const double real = reals_[group];
    if (std::isnan(real)) return whole ? io::Value(*whole) : io::Value();
    if (!whole) return real;
    const int order = io::order_of_whole_and_real(*whole, real);
    return (Greatest ? order >= 0 : order <= 0) ? io::Value(*whole) : io::Value(real);
  }

  std::size_t input_;
  GroupField<std::int64_t> integers_{no_integer};
  GroupField<double> reals_{NAN};
  SideArray<std::optional<io::Int128>> wides_;
};

template <bool Greatest>
void add_extreme_result(AggregateSet& aggregates, const std::string& name, std::size_t input) {
  auto& state = aggregates.state<MinOrMax<Greatest>>(input);
  state.texts.order = aggregates.text_order(input);
  aggregates.results.push_back(
      {{name, io::Kind::integer}, [&state](std::size_t first, std::size_t count, io::ColumnBuffer& column) {
         column.clear();
         if (state.fill_plainly(first, count, column)) return;
         for (std::size_t row = 0; row < count; ++row) {
           const io::Value best = state[first + row];
           const auto* text = std::get_if<std::string_view>(&best);
           column.set(row, text != nullptr ? column.keep(*text) : best);
         }
       }});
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

void add_extreme(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  (aggregate.function == Aggregate::Function::max
       ? add_extreme_result<true>
       : add_extreme_result<false>)(aggregates, aggregate.name, input);
}

void add_top(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  const auto count = static_cast<std::size_t>(aggregate.parameter);
  const TopValues& top = aggregates.state<TopValues>(input, count);
  for (std::size_t place = 0; place < count; ++place) {
    const std::string name = !aggregate.named ? fmt::format("top{}_{}", place + 1, aggregate.columns[0])
                             : count == 1     ? aggregate.name
                                              : fmt::format("{}_{}", aggregate.name, place + 1);
    aggregates.add_result(name, io::Kind::integer,
                          [&top, place](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                            top.at(group, place).write_to(column, row);
                          });
  }
}

}  // namespace fanin::table
