#include "table/rows/batch_codec.hpp"

#include <algorithm>

// A record is a `BatchHeader`, then for each column a `ColumnHeader` and the arrays that its kinds need: the
// kinds themselves if there are several, numbers, wide integers, and the texts' sizes and bytes.

namespace fanin::table {
namespace {

using io::Kind;

struct ColumnHeader {
  std::uint64_t bytes;  ///< With this header.
  std::uint32_t present;
  std::uint32_t float32;
};

constexpr std::size_t most_text_bytes = 128 << 10;
constexpr unsigned word_kinds = bit(Kind::integer) | bit(Kind::real);

constexpr std::size_t in_words(std::size_t bytes) { return (bytes + 7) / 8 * 8; }
bool has_several_kinds(unsigned present) { return (present & (present - 1)) != 0; }

std::size_t text_size(const io::Column& column, std::size_t row) {
  return column.kind(row) == Kind::text ? column.texts[row].size() : 0;
}

std::size_t text_bytes(const io::Column& column, std::size_t first, std::size_t rows) {
  std::size_t bytes = 0;
  for (std::size_t row = first; column.may_hold(Kind::text) && row < first + rows; ++row)
    bytes += text_size(column, row);
  return bytes;
}

std::size_t column_bytes(const io::Column& column, std::size_t rows, std::size_t texts) {
  return sizeof(ColumnHeader) + (has_several_kinds(column.present) ? in_words(rows) : 0) +
         ((column.present & word_kinds) != 0 ? rows * sizeof(io::Number) : 0) +
         (column.may_hold(Kind::wide) ? rows * sizeof(io::Int128) : 0) +
         (column.may_hold(Kind::text) ? in_words(rows * sizeof(std::uint32_t) + texts) : 0);
}

void encode_column(const io::Column& column, std::size_t first, std::size_t rows, std::size_t bytes,
                   char* at) {
  detail::store(at + bytes - 8, std::uint64_t{0});
  detail::store(at, ColumnHeader{bytes, column.present, column.float32});
  at += sizeof(ColumnHeader);
  if (has_several_kinds(column.present)) {
    detail::store(at + in_words(rows) - 8, std::uint64_t{0});
    std::memcpy(at, column.kinds + first, rows);
    at += in_words(rows);
  }
  if ((column.present & word_kinds) != 0) {
    std::memcpy(at, column.numbers + first, rows * sizeof(io::Number));
    at += rows * sizeof(io::Number);
  }
  for (std::size_t row = first; column.may_hold(Kind::wide) && row < first + rows; ++row) {
    detail::store(at, column.kind(row) == Kind::wide ? column.wides[row] : 0);
    at += sizeof(io::Int128);
  }
  if (!column.may_hold(Kind::text)) return;
  char* text = at + rows * sizeof(std::uint32_t);
  for (std::size_t row = first; row < first + rows; ++row, at += sizeof(std::uint32_t)) {
    const std::size_t size = text_size(column, row);
    detail::store(at, static_cast<std::uint32_t>(size));
    if (size > 0) detail::copy_padded(text, column.texts[row].data(), size);
    text += size;
  }
}

void encode_rows(const io::Batch& batch, std::size_t first, std::size_t rows, int partition,
                 detail::FunctionRef<char*(std::size_t)> append) {
  std::vector<std::size_t> sizes;
  std::size_t texts = 0;
  std::size_t total = sizeof(BatchHeader);
  for (const io::Column& column : batch.columns) {
    const std::size_t own_texts = text_bytes(column, first, rows);
    texts += own_texts;
    total += sizes.emplace_back(column_bytes(column, rows, own_texts));
  }
  if (texts > most_text_bytes && rows > 1) {
    encode_rows(batch, first, rows / 2, partition, append);
    return encode_rows(batch, first + rows / 2, rows - rows / 2, partition, append);
  }
  char* at = append(total);
  detail::store(at, BatchHeader{total, partition, static_cast<std::uint32_t>(rows)});
  at += sizeof(BatchHeader);
  for (std::size_t i = 0; i < sizes.size(); at += sizes[i++])
    encode_column(batch.columns[i], first, rows, sizes[i], at);
}

}  // namespace

void encode_batch(const io::Batch& batch, int partition, detail::FunctionRef<char*(std::size_t)> append) {
  encode_rows(batch, 0, batch.rows, partition, append);
}

BatchDecoder::BatchDecoder(std::vector<std::size_t> positions, ResultOrigin origin)
    : positions_(std::move(positions)),
      origin_(std::move(origin)),
      columns_(positions_.size()),
      unpacked_(positions_.size()) {}

void BatchDecoder::decode(std::string_view records, VisitBatch visit) {
  while (!records.empty()) {
    const auto [bytes, partition, rows] = detail::load<BatchHeader>(records.data());
    starts_.clear();
    for (const char* at = records.data() + sizeof(BatchHeader); at < records.data() + bytes;
         at += detail::load<ColumnHeader>(at).bytes)
      starts_.push_back(at);
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      const char* at = starts_[positions_[i]];
      const auto header = detail::load<ColumnHeader>(std::exchange(at, at + sizeof(ColumnHeader)));
      io::Column& column = columns_[i] = {.present = header.present, .float32 = header.float32 != 0};
      if (has_several_kinds(column.present))
        column.kinds = reinterpret_cast<const Kind*>(std::exchange(at, at + in_words(rows)));
      if ((column.present & word_kinds) != 0)
        column.numbers =
            reinterpret_cast<const io::Number*>(std::exchange(at, at + rows * sizeof(io::Number)));
      auto& [texts, wides] = unpacked_[i];
      if (column.may_hold(Kind::wide)) {
        wides.resize(rows);
        std::memcpy(wides.data(), std::exchange(at, at + rows * sizeof(io::Int128)),
                    rows * sizeof(io::Int128));
        column.wides = wides.data();
      }
      if (!column.may_hold(Kind::text)) continue;
      texts.resize(rows);
      const char* text = at + rows * sizeof(std::uint32_t);
      for (std::size_t row = 0; row < rows; text += texts[row++].size())
        texts[row] = {text, detail::load<std::uint32_t>(at + row * sizeof(std::uint32_t))};
      column.texts = texts.data();
    }
    visit({rows, columns_, origin_});
    records.remove_prefix(bytes);
  }
}

}  // namespace fanin::table
