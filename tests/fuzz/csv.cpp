// Reads any bytes as a text table in three ways, which must agree: a record at a time, in bulk, and cut in
// two. The first four bytes choose the options, the size of reads and the cut.
#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>
#include <optional>

#include "io/text/boundary.hpp"
#include "io/text/characters.hpp"
#include "io/text/rows.hpp"

namespace {

using namespace fanin;
using namespace fanin::io;
using namespace fanin::io::text;

/// A table's cells, row by row. Nothing stands for a refusal.
using Cell = std::variant<std::monostate, std::int64_t, Int128, double, std::string>;
using Cells = std::optional<std::vector<Cell>>;

Cell owned(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> Cell {
        return std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>(held);
      },
      value);
}

class Table {
 public:
  Table(const InputFile& file, const ReadOptions& options, std::size_t read_bytes)
      : file_(file), options_(options), read_bytes_(read_bytes) {}

  bool find_header() {
    Window window(
        file_, [] {}, read_bytes_);
    const Sample sample = Sample::take(window, options_);
    if (sample.blank()) return false;
    Layout layout = find_layout(sample, options_, {"k", "v"});
    const std::vector<std::size_t> fields{layout.first_field, layout.first_field + layout.columns.size() - 1};
    binding_ = std::make_shared<Binding>(Binding{std::move(layout), fields});
    return true;
  }

  Cells by_records() const {
    const auto window = at_first_row();
    const Layout& layout = binding_->layout;
    std::vector<Cell> cells;
    std::size_t cells_of_rows = 0;
    Record record;
    for (std::string_view rest = window->peek(record_limit); !rest.empty();) {
      const auto shape = record.parse(rest, true, layout.dialect);
      rest.remove_prefix(std::min(record.text().size() + 1, rest.size()));
      if (shape == Record::Shape::bare) cells.resize(cells.size() + 2);
      if (shape == Record::Shape::bare || shape == Record::Shape::nothing) continue;
      const std::string_view line = record.text().substr(record.text().starts_with(byte_order_mark) ? 3 : 0);
      const bool is_header = !line.empty() && line == layout.header;
      if (shape != Record::Shape::row || record.width() != layout.width || is_header) return {};
      const std::string key = record.fields()[binding_->fields[0]].value();
      cells.push_back(key.empty() ? Cell{} : Cell{key});
      cells.push_back(
          owned(CellReader(options_).format().parse(record.fields()[binding_->fields[1]].value())));
      cells_of_rows = cells.size();
    }
    cells.resize(cells_of_rows);
    return cells;
  }

  Cells by_slices(std::uint64_t cut) const try {
    std::vector<Cell> cells;
    RowReader reader({{"", Reading::key}, {"", Reading::any}}, options_);
    for (const auto& [begin, end] :
         {std::pair{std::uint64_t{0}, cut}, std::pair{cut, std::uint64_t{INT64_MAX}}}) {
      auto window = at_first_row();
      // The first slice has passed by now, so the text before the cut is well formed.
      if (seek_record(*window, begin, binding_->layout.dialect) == Boundary::malformed) std::abort();
      reader.open({std::move(window), binding_});
      reader.read(end, [&](const Batch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          for (const Column& column : batch.columns) cells.push_back(owned(column[row]));
        }
      });
    }
    return cells;
  } catch (const Error& error) {
    // The grammar has no doubts: to it, such a line is a comment.
    if (std::string_view(error.what()).find("may be a comment or a row") != std::string_view::npos)
      return by_records();
    return {};
  }

 private:
  std::unique_ptr<Window> at_first_row() const {
    auto window = std::make_unique<Window>(
        file_, [] {}, read_bytes_);
    window->consume(window->peek(binding_->layout.preamble.size()).size());
    return window;
  }

  const InputFile& file_;
  ReadOptions options_;
  std::size_t read_bytes_;
  std::shared_ptr<const Binding> binding_;
};

ReadOptions options_of(unsigned bits) {
  ReadOptions options{.header = (bits & 1) == 0, .decimal_comma = (bits & 2) != 0, .skip_footer = 0};
  if ((bits & 12) == 8) options.comment = "//";
  if ((bits & 4) != 0)
    options.quotes = (bits & 8) != 0 ? ReadOptions::Quotes::csv : ReadOptions::Quotes::none;
  if ((bits & 16) != 0) options.delimiter = ",\t ;"[bits >> 5 & 3];
  if ((bits & 128) != 0) options.missing = {"-9", "x"};
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t choice_bytes = 4;
  if (size <= choice_bytes) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + choice_bytes, size - choice_bytes);
  const detail::File memory(memfd_create("table", 0), "table");
  memory.write(text);
  const InputFile file{.path = fmt::format("/proc/self/fd/{}", memory.descriptor()), .size = text.size()};

  Table table(file, options_of(data[0]), 8 + std::size_t{data[1]} * data[1]);
  try {
    if (!table.find_header()) return 0;
  } catch (const Error&) {
    return 0;
  }
  if (is_compressed(text)) return 0;
  const Cells expected = table.by_records();
  const std::uint64_t cut = detail::load<std::uint16_t>(data + 2) % text.size();
  if (table.by_slices(0) != expected || table.by_slices(cut) != expected) std::abort();
  return 0;
}
