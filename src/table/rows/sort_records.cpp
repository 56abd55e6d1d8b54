#include "table/rows/sort_records.hpp"

namespace fanin::table {
namespace {

/// A record's last byte is the size of its values. If it is this, the four bytes before it have the size.
constexpr std::uint8_t long_values = UINT8_MAX;

std::string_view values_of(std::string_view record) {
  std::size_t size = static_cast<std::uint8_t>(record.back());
  record.remove_suffix(1);
  if (size == long_values) {
    record.remove_suffix(sizeof(std::uint32_t));
    size = detail::load<std::uint32_t>(record.data() + record.size());
  }
  return record.substr(record.size() - size);
}

}  // namespace

std::string_view SortCodec::leading_key(const io::Batch& batch, std::size_t row) {
  bytes_.clear();
  const auto& [column, order] = spec_.keys.front();
  order.append_key(bytes_, batch.columns[column][row]);
  return bytes_.view();
}

void SortCodec::append_record(const io::Batch& batch, std::size_t row, std::span<const PackedValue> values) {
  for (const auto& [column, order] : spec_.keys) order.append_key(bytes_, batch.columns[column][row]);
  const auto size = static_cast<std::uint32_t>(encoded_size(values));
  const bool is_long = size >= long_values;
  char* end = encode_values(values, bytes_.extend(size + (is_long ? sizeof size : 0) + 1));
  if (is_long) detail::store(std::exchange(end, end + sizeof size), size);
  *end = static_cast<char>(is_long ? long_values : size);
}

std::string_view SortCodec::encode(const io::Batch& batch, std::size_t row) {
  bytes_.clear();
  for (std::size_t i = 0; i < row_.size(); ++i)
    row_[i] = packed_at(batch.columns[i], row, Equality::as_stored);
  append_record(batch, row, row_);
  return bytes_.view();
}

void SortCodec::encode_all(const io::Batch& batch, detail::FunctionRef<void(std::span<SortRecord>)> visit) {
  if (packed_.width() != spec_.width) packed_ = PackedRows(spec_.width);
  records_.resize(detail::batch_rows);
  for (std::size_t i = 0; i < spec_.width; ++i)
    packed_.set_column(i, batch.columns[i], batch.rows, Equality::as_stored);
  // The records are copied only once many are written. Reading bytes that were just stored one by one stalls.
  std::array<std::size_t, detail::batch_rows + 1> bounds;
  bounds[0] = 0;
  for (std::size_t row = 0; row < batch.rows;) {
    std::size_t count = 0;
    for (bytes_.clear(); row < batch.rows && bytes_.size() < detail::batch_bytes; ++row) {
      append_record(batch, row, {packed_.row(row), spec_.width});
      bounds[++count] = bytes_.size();
    }
    for (std::size_t i = 0; i < count; ++i)
      records_[i].first.assign(bytes_.data() + bounds[i], bounds[i + 1] - bounds[i]);
    visit(std::span(records_).first(count));
    if (bytes_.size() > 2 * detail::batch_bytes) records_[count - 1].first = std::string();
  }
}

void SortCodec::decode(std::span<const SortRecord> records, const io::Origin& origin, VisitBatch visit) {
  if (columns_.size() != spec_.width) {
    packed_ = PackedRows(spec_.width);
    buffers_ = std::vector<io::ColumnBuffer>(spec_.width);
    columns_.resize(spec_.width);
  }
  // A string is not padded, so the values are copied first.
  for (const SortRecord& record : records) __builtin_prefetch(&record.first.back());
  bytes_.resize(0);
  for (const SortRecord& record : records) bytes_.append(values_of(record.first));
  const char* at = bytes_.data();
  for (std::size_t row = 0; row < records.size(); ++row) at = packed_.decode(row, at, spec_.width);
  for (std::size_t i = 0; i < spec_.width; ++i)
    columns_[i] = float32_runs_.unpack(i, packed_.row(0) + i, spec_.width, records.size(), buffers_[i]);
  float32_runs_.cut({records.size(), columns_, origin}, visit);
}

}  // namespace fanin::table
