#include "table/saving/lone_key.hpp"

#include <deque>

#include "fanin/detail/base/compact_string.hpp"
#include "fanin/detail/dataset/sort.hpp"
#include "table/rows/packed_value.hpp"
#include "table/rows/sorted_rows.hpp"
#include "table/rows/stored.hpp"
#include "table/saving/key_numbers.hpp"

namespace fanin::table {
namespace {

using detail::Node;
using detail::NodePtr;

/// Reads all of column `key`. Collective.
KeyNumbers survey_key(Node& rows, const io::ColumnInfo& column, std::size_t key) {
  using Parts = std::vector<std::pair<int, KeyNumbers>>;
  Parts parts;
  rows.run_action("read the keys", [&] {
    ColumnReading reading = number_reading(column);
    Parts own;
    for (const int partition : rows.own_partitions()) {
      KeyNumbers& numbers = own.emplace_back(partition, KeyNumbers()).second;
      each_batch(rows, partition, [&](const io::Batch& batch) {
        numbers.add(reading.read(batch.columns[key], batch), batch.rows);
      });
    }
    for (const detail::ByteBuffer& bytes : rows.runtime().comm.all_gather(detail::to_bytes(own).view()))
      std::ranges::copy(detail::from_bytes<Parts>(bytes.view()), std::back_inserter(parts));
  });
  std::ranges::sort(parts, {}, &Parts::value_type::first);
  KeyNumbers all;
  for (const auto& [partition, numbers] : parts) all.append(numbers);
  return all;
}

/// A key as an order-preserving integer, and the row's other values, packed.
using NumberedRow = std::pair<std::int64_t, CompactString>;

/// Turns rows of numbers into `NumberedRow`s and back. `KeyNumbers::only_kind` gives the key's `kind`.
class NumberedRows {
 public:
  NumberedRows(std::size_t width, std::size_t key, io::Kind kind)
      : key_(key), kind_(kind), others_(width - 1), records_(io::batch_rows) {}

  std::span<NumberedRow> encode(const io::Batch& batch) {
    for (std::size_t i = 0; i < others_.width(); ++i)
      others_.set_column(i, batch.columns[position(i)], batch.rows, Equality::none);
    const io::Column& key = batch.columns[key_];
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const std::span values(others_.row(row), others_.width());
      bytes_.resize(encoded_size(values));
      encode_values(values, bytes_.data());
      records_[row] = {
          key.kind(row) == kind_ ? ordered(detail::load<std::int64_t>(key.numbers + row)) : missing,
          CompactString(bytes_.view())};
    }
    return std::span(records_).first(batch.rows);
  }

  std::span<const io::Column> decode(std::span<const NumberedRow> records) {
    buffers_.resize(others_.width() + 1);
    io::ColumnBuffer& key = buffers_[key_];
    key.clear();
    bytes_.resize(0);
    for (std::size_t row = 0; row < records.size(); ++row) {
      const std::int64_t number = records[row].first;
      if (number == missing) {
        key.set_missing(row);
      } else if (kind_ == io::Kind::integer) {
        key.set_integer(row, number);
      } else {
        key.set_real(row, std::bit_cast<double>(ordered(number)));
      }
      bytes_.append(records[row].second.view());
    }
    const char* at = bytes_.data();
    for (std::size_t row = 0; row < records.size(); ++row) at = others_.decode(row, at, others_.width());
    for (std::size_t i = 0; i < others_.width(); ++i)
      unpack_column(others_.row(0) + i, others_.width(), records.size(), buffers_[position(i)]);
    columns_.clear();
    for (const io::ColumnBuffer& buffer : buffers_) columns_.push_back(buffer.view());
    return columns_;
  }

 private:
  static constexpr std::int64_t missing = INT64_MIN;

  std::size_t position(std::size_t other) const { return other < key_ ? other : other + 1; }
  /// Negative doubles sort in reverse as integers, so flip them. This mapping is its own inverse.
  std::int64_t ordered(std::int64_t bits) const {
    return kind_ == io::Kind::real && bits < 0 ? bits ^ INT64_MAX : bits;
  }

  std::size_t key_;
  io::Kind kind_;
  PackedRows others_;
  std::vector<NumberedRow> records_;
  detail::ByteBuffer bytes_;
  std::deque<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
};

/// Much faster than `sorted_rows`, whose records are strings.
NodePtr sorted_by_number(const NodePtr& rows, std::size_t width, std::size_t key, io::Kind kind,
                         const ResultOrigin& origin) {
  const NodePtr records =
      narrow_node(rows, "order keys", false, [=](Node& self, int partition, detail::Sink sink) {
        NumberedRows codec(width, key, kind);
        each_batch(self.parent(), partition, [&](const io::Batch& batch) { sink(codec.encode(batch)); });
      });
  const NodePtr sorted =
      detail::sort_node<std::int64_t, CompactString>(records, {.partitions = rows->runtime().comm.size()});
  return narrow_node(sorted, "order_by", false, [=](Node& self, int partition, detail::Sink sink) {
    NumberedRows codec(width, key, kind);
    self.parent().buckets->read_once = true;
    self.parent().each_batch<NumberedRow>(partition, [&](std::span<NumberedRow> batch) {
      emit_batch(sink, {batch.size(), codec.decode(batch), origin});
    });
  });
}

}  // namespace

RowsAlongKey sorted_along(const NodePtr& rows, const Columns& columns, std::size_t key) {
  const io::ColumnInfo& column = columns[key];
  const ResultOrigin origin = origin_of("the result", columns);
  const bool has_cells = column.type == ColumnType::cell;
  const SortSpec order{.keys = {{key, {.keys = true, .format = column.format}}},
                       .width = columns.size(),
                       .read_twice = has_cells};
  if (!holds_numbers(column.type)) {
    const NodePtr sorted = sorted_rows(rows, order, origin);
    return {sorted, has_cells && survey_key(*sorted, column, key).suffice()};
  }

  // A dense group-by gives its keys in order.
  const NodePtr stored = read_stored(store_rows(rows), columns.size(), origin);
  const KeyNumbers numbers = survey_key(*stored, column, key);
  if (numbers.rise()) return {stored};
  const std::optional<io::Kind> kind = numbers.only_kind();
  if (kind && std::ranges::all_of(columns, holds_numbers, &io::ColumnInfo::type))
    return {sorted_by_number(stored, columns.size(), key, *kind, origin)};
  return {sorted_rows(stored, order, origin)};
}

}  // namespace fanin::table
