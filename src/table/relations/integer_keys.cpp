#include "table/relations/integer_keys.hpp"

#include <fmt/compile.h>

#include "io/text/scan.hpp"

namespace fanin::table {
namespace {

struct IntegerKeyParser {
  io::Column operator()(const io::Column& cells, std::size_t rows) {
    const std::string_view* texts = cells.texts;
    if (!cells.all(io::Kind::text)) {
      for (std::size_t row = 0; row < rows; ++row) {
        const io::Kind kind = cells.kind(row);
        if (kind != io::Kind::text && kind != io::Kind::missing)
          throw Error("a key column of a text table holds a parsed number");
        buffer.texts[row] = kind == io::Kind::text ? cells.texts[row] : io::text::empty_cell;
      }
      texts = buffer.texts.data();
    }
    io::text::parse_plain_numbers({texts, rows}, '.', io::text::NumberForm::canonical, buffer);
    io::Column keys = buffer.view();
    keys.texts = texts;
    return keys;
  }

  io::ColumnBuffer buffer;
};

struct IntegerKeyPrinter {
  io::Column operator()(const io::Column& keys, std::size_t rows) {
    buffer.clear();
    char* at = digits.data();
    for (std::size_t row = 0; row < rows; ++row) {
      if (keys.kind(row) == io::Kind::integer) {
        const char* start =
            std::exchange(at, fmt::format_to(at, FMT_COMPILE("{}"), keys.numbers[row].integer));
        buffer.set_text(row, {start, at});
      } else {
        buffer.set(row, keys[row]);
      }
    }
    return buffer.view();
  }

  static constexpr std::size_t longest_integer = 20;
  io::ColumnBuffer buffer;
  std::array<char, longest_integer * io::batch_rows + detail::padding_bytes> digits;
};

template <class Converter>
detail::NodePtr with_converted_keys(const detail::NodePtr& input, const char* name,
                                    const std::vector<std::size_t>& positions) {
  if (positions.empty()) return input;
  return transformed(
      input, name,
      [positions, converters = std::vector<Converter>(positions.size()), columns = std::vector<io::Column>(),
       flatten = io::BatchFlattener()](const io::Batch& whole, VisitBatch visit) mutable {
        flatten(whole, [&](const io::Batch& batch) {
          columns.assign(batch.columns.begin(), batch.columns.end());
          for (std::size_t i = 0; i < positions.size(); ++i)
            columns[positions[i]] = converters[i](columns[positions[i]], batch.rows);
          visit(batch.with(columns));
        });
      });
}

}  // namespace

IntegerKeys::IntegerKeys(const Columns& columns, const Names& keys, const Execution& execution) {
  if (execution.has_checkpoint()) return;  // Saved groups have their keys as text.
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const io::ColumnInfo& column = *find_column(columns, keys[i]);
    if (column.type == ColumnType::cell && column.integer_ids) positions_.push_back(i);
  }
}

detail::NodePtr IntegerKeys::parsed(const detail::NodePtr& rows) const {
  return with_converted_keys<IntegerKeyParser>(rows, "parse keys", positions_);
}

detail::NodePtr IntegerKeys::as_written(const detail::NodePtr& rows) const {
  return with_converted_keys<IntegerKeyPrinter>(rows, "print keys", positions_);
}

}  // namespace fanin::table
