#include "table/groupby/sorted_rows.hpp"

#include "fanin/dataset/sort.hpp"
#include "io/text/number.hpp"
#include "table/groupby/group_table.hpp"
#include "table/groupby/ordered.hpp"

// A row is sorted as one string: bytes whose order is that of its keys, its cells, and where those start.

namespace fanin::table {
namespace {

using SortRecord = std::pair<std::string, detail::Nothing>;
enum KeyClass : char { empty_key, number_key, text_key };

void append_big_endian(detail::ByteBuffer& out, std::uint64_t word) {
  detail::encode(out, __builtin_bswap64(word));
}

/// Ends in 0, which sorts before any further byte because 0 and 1 are written as two bytes.
void append_ordered_text(detail::ByteBuffer& out, std::string_view text) {
  char* at = out.room(2 * text.size() + 1);
  for (const char byte : text) {
    if (static_cast<unsigned char>(byte) <= 1) *at++ = 1;
    *at++ = static_cast<unsigned char>(byte) <= 1 ? static_cast<char>(byte + 1) : byte;
  }
  *at++ = 0;
  out.resize(at - out.data());
}

/// The nearest double, then what a whole number has beyond it: a sign, and for most numbers nothing more.
void append_ordered_number(detail::ByteBuffer& out, const io::Value& number) {
  const auto* real = std::get_if<double>(&number);
  const auto* integer = std::get_if<std::int64_t>(&number);
  const io::Int128 whole = real != nullptr ? 0 : integer != nullptr ? *integer : std::get<io::Int128>(number);
  const double near = real != nullptr      ? *real
                      : integer != nullptr ? static_cast<double>(*integer)
                                           : std::min(static_cast<double>(whole), 0x1.fffffffffffffp126);
  append_big_endian(out, static_cast<std::uint64_t>(Ordered::of_real(near).bits >> 64));
  const io::Int128 rest =
      real != nullptr || std::abs(near) < 0x1p53 ? 0 : whole - static_cast<io::Int128>(near);
  detail::encode<char>(out, rest < 0 ? 0 : rest == 0 ? 1 : 2);
  if (rest == 0) return;
  append_big_endian(out, static_cast<std::uint64_t>(rest >> 64));
  append_big_endian(out, static_cast<std::uint64_t>(rest));
}

void append_ordered_key(detail::ByteBuffer& out, const io::Value& key) {
  if (std::holds_alternative<std::monostate>(key)) return detail::encode(out, empty_key);
  const auto* text = std::get_if<std::string_view>(&key);
  const io::Value number = text != nullptr ? io::parse_cell(*text) : key;
  const bool numeric =
      !std::holds_alternative<std::monostate>(number) && !std::holds_alternative<std::string_view>(number);
  detail::encode(out, numeric ? number_key : text_key);
  if (numeric) append_ordered_number(out, number);
  append_ordered_text(out, text != nullptr ? *text : "");  // It orders 007 and 7.
}

detail::NodePtr sort_records(const detail::NodePtr& rows, std::size_t keys, std::size_t width) {
  return narrow_node(
      rows, "map", false,
      detail::emitting<SortRecord>([=](detail::Node& self, int partition, Emitter<SortRecord>& emit) {
        CellRows cells(width);
        detail::ByteBuffer record;
        self.parent().each_batch<Rows>(partition, [&](std::span<Rows> batch) {
          const auto [count, columns] = batch.front();
          for (std::size_t i = 0; i < width; ++i) cells.set_column(i, columns[i], count, Equality::none);
          for (std::size_t row = 0; row < count; ++row) {
            record.clear();
            for (std::size_t i = 0; i < keys; ++i) append_ordered_key(record, columns[i][row]);
            const auto cells_start = static_cast<std::uint32_t>(record.size());
            const std::span row_cells(cells.row(row), width);
            encode_cells(row_cells, record.extend(encoded_size(row_cells)));
            detail::encode(record, cells_start);
            emit.emplace(record.view(), detail::Nothing());
          }
        });
      }));
}

}  // namespace

detail::NodePtr sorted_rows(const detail::NodePtr& rows, std::size_t keys, std::size_t width) {
  const auto sorted = detail::sort_node<std::string, detail::Nothing>(sort_records(rows, keys, width), {});
  return narrow_node(sorted, "map", false, [width](detail::Node& self, int partition, detail::Sink sink) {
    CellRows cells(width);
    self.parent().buckets->read_once = true;
    detail::ByteBuffer padded;
    std::vector<io::ColumnBuffer> buffers(width);
    std::vector<io::Column> columns(width);
    self.parent().each_batch<SortRecord>(partition, [&](std::span<SortRecord> batch) {
      padded.clear();
      for (const auto& [record, nothing] : batch) {
        const std::size_t end = record.size() - sizeof(std::uint32_t);
        const auto start = detail::load<std::uint32_t>(record.data() + end);
        padded.append({record.data() + start, end - start});
      }
      const char* at = padded.data();
      for (std::size_t row = 0; row < batch.size(); ++row) at = cells.decode(row, at, width);
      for (std::size_t i = 0; i < width; ++i) {
        cells_to_column(cells.row(0) + i, width, batch.size(), buffers[i]);
        columns[i] = buffers[i].view();
      }
      Rows result{batch.size(), columns};
      sink(std::span(&result, 1));
    });
  });
}

}  // namespace fanin::table
