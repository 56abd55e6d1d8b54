// argmin and argmax.

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/extreme_texts.hpp"
#include "table/groupby/ordered_number.hpp"
#include "table/rows/order_key.hpp"

namespace fanin::table {
namespace {

/// A copy of a cell of any kind.
class KeptValue {
 public:
  KeptValue() = default;
  KeptValue(const io::Column& column, std::size_t row) : kind_(column.kind(row)) {
    if (kind_ == io::Kind::text) {
      bytes_ = column.texts[row];
    } else if (kind_ == io::Kind::wide) {
      bytes_.assign(reinterpret_cast<const char*>(column.wides + row), sizeof(io::Int128));
    } else if (kind_ != io::Kind::missing) {
      bytes_.assign(reinterpret_cast<const char*>(column.numbers + row), sizeof(io::Number));
    }
    if (bytes_.empty()) kind_ = io::Kind::missing;
  }

  std::size_t heap_bytes() const { return bytes_.capacity(); }

  /// In the order of sorted keys, but a missing value comes last.
  bool before(const KeptValue& other) const {
    if (bytes_.empty() || other.bytes_.empty()) return !bytes_.empty();
    if (kind_ == other.kind_ && bytes_ == other.bytes_) return false;
    if (kind_ == io::Kind::integer && other.kind_ == io::Kind::integer)
      return as<std::int64_t>() < other.as<std::int64_t>();
    const int sign = order_key().view().compare(other.order_key().view());
    return sign != 0 ? sign < 0 : std::tie(kind_, bytes_) < std::tie(other.kind_, other.bytes_);
  }

  void write_to(io::ColumnBuffer& column, std::size_t row) const {
    switch (kind_) {
      case io::Kind::missing: return column.set_missing(row);
      case io::Kind::integer: return column.set_integer(row, as<std::int64_t>());
      case io::Kind::wide: return column.set_whole(row, as<io::Int128>());
      case io::Kind::real: return column.set_real(row, as<double>());
      case io::Kind::text: return column.set_text(row, column.keep(bytes_));
    }
  }

  void serialize(auto& archive, unsigned /*version*/) { archive& kind_& bytes_; }

 private:
  template <class Number>
  Number as() const {
    return detail::load<Number>(bytes_.data());
  }

  detail::ByteBuffer order_key() const {
    const io::Value value = kind_ == io::Kind::integer ? io::Value(as<std::int64_t>())
                            : kind_ == io::Kind::real  ? io::Value(as<double>())
                            : kind_ == io::Kind::wide  ? io::Value(as<io::Int128>())
                                                       : io::Value(std::string_view(bytes_));
    detail::ByteBuffer key;
    ColumnOrder{.keys = true}.append_key(key, value);
    return key;
  }

  io::Kind kind_ = io::Kind::missing;
  std::string bytes_;
};

/// The value of one input in the row where another is least or greatest. Of several such rows, the least
/// value.
template <bool Greatest>
class ExtremeRows final : public BoundedState {
 public:
  ExtremeRows(std::size_t ordered_input, std::size_t value_input)
      : ordered_input_(ordered_input), value_input_(value_input) {}

  ExtremeTexts<Greatest, KeptValue> texts;

  const KeptValue& operator[](std::size_t group) const {
    const auto* text = texts.best(group);
    // Only a 0 can stand beside text, and it is the least of sizes.
    const bool is_text = text != nullptr && (Greatest || OrderedNumber(numbers_[group]).bits == 0);
    return is_text ? text->payload : values_[group];
  }
  std::size_t bytes() const override { return texts.bytes() + values_.bytes() + heap_bytes_; }
  void clear() override {
    texts.clear();
    values_.clear();
    heap_bytes_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    const io::Column ordered = rows.inputs[ordered_input_];
    const auto value_in = [&values = rows.inputs[value_input_]](std::size_t row) {
      return [&values, row] { return KeptValue(values, row); };
    };
    if (ordered.may_hold(io::Kind::text)) {
      const auto offer = texts.offering(rows.storage);
      for (std::size_t row = 0; row < rows.groups.size(); ++row) {
        if (ordered.kind(row) == io::Kind::text) offer(rows.groups[row], ordered.texts[row], value_in(row));
      }
    }
    if ((ordered.present & io::number_kinds) == 0) return;
    const auto numbers = numbers_.for_writing(rows.storage);
    KeptValue* values = values_.for_writing(rows.storage);
    each_ordered(ordered, rows.groups.size(), [&](std::size_t row, OrderedNumber number) {
      offer_number(numbers[rows.groups[row]], values[rows.groups[row]], number.by_value(), value_in(row));
    });
  }

  void encode(Group group, detail::ByteBuffer& out) const override {
    const auto [first, second] = texts.kept(group);
    const bool has_number = OrderedNumber(numbers_[group]).bits != 0;
    put_varint(out, (has_number ? 1 : 0) + 2 * (!first->text.empty() + !second->text.empty()));
    if (has_number) {
      detail::encode(out, numbers_[group]);
      detail::encode(out, values_[group]);
    }
    for (const auto* entry : {first, second}) {
      if (entry->text.empty()) continue;
      detail::encode(out, entry->text);
      detail::encode(out, entry->payload);
    }
  }

  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    for (std::size_t row = 0; row < rows.groups.size(); ++row) {
      detail::ByteReader& in = encoded[row];
      const Group group = rows.groups[row];
      const std::uint64_t parts = in.varint();
      if (parts % 2 != 0) {
        const auto number = detail::decoded<StoredNumber>(in);
        offer_number(numbers_.for_writing(rows.storage)[group], values_.for_writing(rows.storage)[group],
                     number, [value = detail::decoded<KeptValue>(in)] { return value; });
      }
      for (std::uint64_t left = parts / 2; left > 0; --left) {
        const auto text = detail::decoded<std::string>(in);
        texts.offering(rows.storage)(group, text, [value = detail::decoded<KeptValue>(in)] { return value; });
      }
    }
  }

 private:
  template <class MakeValue>
  void offer_number(StoredNumber& best, KeptValue& kept, OrderedNumber number, const MakeValue& make_value) {
    const OrderedNumber held = best;
    if (held.bits != 0 && (Greatest ? number < held : held < number)) return;
    KeptValue value = make_value();
    if (number.bits == held.bits && !value.before(kept)) return;
    best = number;
    heap_bytes_ -= kept.heap_bytes();
    kept = std::move(value);
    heap_bytes_ += kept.heap_bytes();
  }

  std::size_t ordered_input_;
  std::size_t value_input_;
  GroupField<StoredNumber> numbers_;
  SideArray<KeptValue> values_;
  std::size_t heap_bytes_ = 0;
};

template <bool Greatest>
void add_extreme_row_result(AggregateSet& aggregates, const std::string& name, std::size_t ordered,
                            std::size_t value) {
  auto& state = aggregates.state<ExtremeRows<Greatest>>(ordered, value);
  state.texts.order = aggregates.text_order(ordered);
  aggregates.add_result(name, io::Kind::integer,
                        [&state](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          state[group].write_to(column, row);
                        });
}

}  // namespace

void add_extreme_row(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t ordered,
                     std::size_t value) {
  (aggregate.function == Aggregate::Function::argmax
       ? add_extreme_row_result<true>
       : add_extreme_row_result<false>)(aggregates, aggregate.name, ordered, value);
}

}  // namespace fanin::table
