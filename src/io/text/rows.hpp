#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/text/cells.hpp"
#include "io/text/layout.hpp"
#include "io/text/record.hpp"
#include "io/text/scan.hpp"
#include "io/text/window.hpp"

namespace fanin::io::text {

using VisitBatch = detail::FunctionRef<void(const Batch&)>;

/// A file's layout, and the field of a row that each request names.
struct Binding {
  Layout layout;
  std::vector<std::size_t> fields;
};

struct OpenFile {
  std::unique_ptr<Window> window;  ///< At the start of a row.
  std::shared_ptr<const Binding> binding;
  std::uint64_t rows_start = 0;  ///< The offset of the file's first row.
};

struct BadRow {
  std::string_view path;
  std::uint64_t line;
  std::string_view problem;
  std::string_view text;
};
/// Takes malformed rows, in their order. They are an error if it is empty.
using SetAside = std::function<void(const BadRow&)>;

/// Turns the rows of one file after another into batches. Runs of regular rows are indexed in bulk; any other
/// record is parsed alone. Either way, cells are gathered as text, and converted a column at a time.
class RowReader final : private Origin {
 public:
  RowReader(std::vector<ColumnRequest> requests, const ReadOptions& options);

  /// Goes on in another file.
  void open(OpenFile file);
  /// Reads the records that start before `end`. Returns what users must know of the lines that it has passed
  /// over or kept.
  std::vector<std::string> read(std::uint64_t end, VisitBatch visit, const SetAside& set_aside = {});

  // For a file in sections, each with a header of its own.
  void rebind(std::shared_ptr<const Binding> binding) { binding_ = std::move(binding); }
  /// Reads the records that start before the offset `end`, which the window must hold whole.
  void read_section(std::uint64_t end, VisitBatch visit, const SetAside& set_aside);

  Window& window() { return *window_; }

 private:
  const std::string& path() const override { return window_->input().path; }
  std::string locate(std::size_t row) const override {
    return window_->place(window_->offset_of(row_starts_[row]));
  }
  std::string not_a_number(std::string_view cell) const override { return cells_.explain(cell); }
  const CellFormat& cell_format() const override { return cells_.format(); }

  bool has_rows_left();
  bool take_regular_rows(std::uint64_t end);
  std::size_t count_regular_rows(std::string_view text) const;
  void gather(std::string_view text, std::size_t first_row, std::size_t rows);
  void gather_column(const char* text, std::size_t first_row, std::size_t rows, std::size_t request);
  bool take_record();
  Record::Shape parse_record();
  void consume_record();
  void check_comment();
  void settle_bare_rows();
  void add_bare_rows();
  void added(std::size_t rows);
  void flush();

  bool is_header(std::string_view line) const;
  bool sets_aside() const { return static_cast<bool>(*set_aside_); }
  void set_record_aside(Record::Shape shape);
  std::size_t set_words_aside(std::size_t rows);
  [[noreturn]] void refuse_record(Record::Shape shape);
  [[noreturn]] void refuse_cell(std::size_t request, std::size_t row) const;

  std::vector<ColumnRequest> requests_;
  CellReader cells_;
  std::unique_ptr<Window> window_;
  std::shared_ptr<const Binding> binding_;
  const VisitBatch* visit_ = nullptr;
  const SetAside* set_aside_ = nullptr;

  std::optional<int> skip_footer_;
  std::uint64_t rows_start_ = 0;
  std::uint64_t rows_end_ = 0;  ///< The records that start before it are known to lie before the footer.
  std::string last_row_note_;
  std::string comment_note_;

  std::unique_ptr<FieldIndex> index_;
  std::unique_ptr<Positions> escaped_;
  std::size_t scan_bytes_ = scan_limit;  ///< Shrinks among irregular records, which waste the rest of a scan.
  Record record_;
  std::uint64_t bare_rows_ = 0;  ///< Held back until a row follows them.

  std::size_t rows_ = 0;
  std::array<const char*, batch_rows> row_starts_{};
  std::vector<ColumnBuffer> buffers_;
  std::vector<Column> columns_;
};

}  // namespace fanin::io::text
