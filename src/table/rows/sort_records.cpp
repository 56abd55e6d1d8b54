#include "table/rows/sort_records.hpp"

namespace fanin::table {
namespace {

std::string_view values_of(std::string_view record) {
  const auto size = detail::load<std::uint32_t>(record.end() - sizeof(std::uint32_t));
  return record.substr(record.size() - sizeof size - size, size);
}

}  // namespace

std::string_view SortCodec::leading_key(const io::Batch& batch, std::size_t row) {
  bytes_.clear();
  const auto& [column, order] = spec_.keys.front();
  order.append_key(bytes_, batch.columns[column][row]);
  return bytes_.view();
}

std::string_view SortCodec::encode(const io::Batch& batch, std::size_t row) {
  bytes_.clear();
  for (const auto& [column, order] : spec_.keys) order.append_key(bytes_, batch.columns[column][row]);
  for (std::size_t i = 0; i < row_.size(); ++i)
    row_[i] = packed_at(batch.columns[i], row, Equality::as_stored);
  const auto size = static_cast<std::uint32_t>(encoded_size(row_));
  detail::store(encode_values(row_, bytes_.extend(size + sizeof size)), size);
  return bytes_.view();
}

void SortCodec::decode(std::span<const SortRecord> records, const io::Origin& origin, VisitBatch visit) {
  if (columns_.size() != spec_.width) {
    packed_ = PackedRows(spec_.width);
    buffers_ = std::vector<io::ColumnBuffer>(spec_.width);
    columns_.resize(spec_.width);
  }
  // A string is not padded, so the values are copied first.
  bytes_.resize(0);
  for (const SortRecord& record : records) bytes_.append(values_of(record.first));
  const char* at = bytes_.data();
  for (std::size_t row = 0; row < records.size(); ++row) at = packed_.decode(row, at, spec_.width);
  for (std::size_t i = 0; i < spec_.width; ++i)
    columns_[i] = float32_runs_.unpack(i, packed_.row(0) + i, spec_.width, records.size(), buffers_[i]);
  float32_runs_.cut({records.size(), columns_, origin}, visit);
}

}  // namespace fanin::table
