#include "io/text/rows.hpp"

#include <algorithm>
#include <bit>

#include "io/text/characters.hpp"
#include "io/text/footer.hpp"

namespace fanin::io::text {
namespace {

using Shape = Record::Shape;

std::string_view keep_undoubled(ColumnBuffer& buffer, std::string_view cell) {
  const std::string_view copy = buffer.keep(cell);
  return copy.substr(0, undouble_quotes(const_cast<char*>(copy.data()), copy.size()));
}

/// Skips spaces eight at a time, since aligned columns have a different number of them in each row.
std::string_view without_leading_spaces(std::string_view padded) {
  for (std::size_t spaces = 8; spaces == 8; padded.remove_prefix(spaces)) {
    const std::uint64_t others = detail::load<std::uint64_t>(padded.data()) ^ 0x2020'2020'2020'2020;
    spaces = std::min<std::size_t>(std::countr_zero(others) / 8, padded.size());
  }
  return padded;
}

}  // namespace

RowReader::RowReader(std::vector<ColumnRequest> requests, const ReadOptions& options)
    : requests_(std::move(requests)),
      cells_(options),
      skip_footer_(options.skip_footer),
      index_(std::make_unique_for_overwrite<FieldIndex>()),
      escaped_(std::make_unique_for_overwrite<Positions>()),
      buffers_(requests_.size()),
      columns_(requests_.size()) {}

void RowReader::open(OpenFile file) {
  window_ = std::move(file.window);
  binding_ = std::move(file.binding);
  rows_start_ = file.rows_start;
  rows_end_ = 0;
  bare_rows_ = 0;
  scan_bytes_ = scan_limit;
}

std::vector<std::string> RowReader::read(std::uint64_t end, VisitBatch visit, const SetAside& set_aside) {
  visit_ = &visit;
  set_aside_ = &set_aside;
  last_row_note_.clear();
  comment_note_.clear();
  while (window_->offset() < window_->text_offset(end)) {
    if (window_->offset() >= rows_end_ && !has_rows_left()) {
      window_->consume(window_->bytes().size());
      bare_rows_ = 0;
      break;
    }
    if (!take_regular_rows(std::min(window_->text_offset(end), rows_end_)) && !take_record()) break;
  }
  std::vector<std::string> notes{comment_note_, last_row_note_};
  std::erase(notes, "");
  if (bare_rows_ != 0) settle_bare_rows();
  flush();
  return notes;
}

void RowReader::read_section(std::uint64_t end, VisitBatch visit, const SetAside& set_aside) {
  visit_ = &visit;
  set_aside_ = &set_aside;
  while (window_->offset() < end) {
    if (!take_regular_rows(end) && !take_record()) break;
  }
  flush();
}

/// Moves `rows_end_` on, unless only the footer is left. The last lines in the window are held back until it
/// is known whether the file ends with them.
bool RowReader::has_rows_left() {
  const Layout& layout = binding_->layout;
  const auto rows_up_to = [&](std::size_t position) {
    rows_end_ = window_->offset() + position;
    return position != 0;
  };
  for (;; flush(), window_->fill()) {
    const std::string_view bytes = window_->bytes();
    const std::string_view lines =
        window_->at_end() ? bytes : bytes.substr(0, after_last_byte(bytes, bytes.size(), is_line_end));
    const std::string_view rows =
        lines.substr(0, start_of_last_lines(lines, skip_footer_.value_or(0), layout.dialect));
    if (rows_up_to(start_of_last_row(rows, layout))) return true;
    if (window_->at_end()) {
      LastRow last = judge_last_row(*window_, rows, rows_start_, layout, cells_.format(), skip_footer_);
      if (last.verdict == LastRow::Verdict::unclear) {
        flush();  // A fault in an earlier row comes first.
        throw detail::input_error(last.message);
      }
      if (!last.message.empty()) last_row_note_ = std::move(last.message);
      return last.verdict == LastRow::Verdict::data && rows_up_to(rows.size());
    }
    if (bytes.size() <= record_limit) continue;
    if (rows.empty() && skip_footer_.value_or(0) > 0) throw window_->too_long("footer or record");
    return rows_up_to(std::max<std::size_t>(rows.size(), 1));
  }
}

bool RowReader::take_regular_rows(std::uint64_t end) {
  const std::string_view text =
      window_->bytes().substr(0, std::min<std::uint64_t>(scan_bytes_, end - window_->offset()));
  index_fields(text, binding_->layout.dialect, *index_);
  const std::size_t rows = count_regular_rows(text);
  const std::size_t taken = rows == 0 ? 0 : index_->row_starts.at[rows];
  if (text.size() == scan_bytes_) scan_bytes_ = std::min(2 * taken + 64, scan_limit);
  if (rows == 0) return false;

  add_bare_rows();
  for (std::size_t row = 0; row < rows;) {
    const std::size_t count = std::min(rows - row, batch_rows - rows_);
    gather(text, row, count);
    added(count);
    row += count;
  }
  window_->consume(taken);
  return true;
}

/// How many of the indexed rows, from the first on, have the right width and are no special case.
std::size_t RowReader::count_regular_rows(std::string_view text) const {
  const Layout& layout = binding_->layout;
  const std::size_t width = layout.width;
  const std::uint16_t* starts = index_->row_starts.at.data();
  const std::uint16_t* ends = index_->field_ends.at.data();
  if (index_->row_starts.count == 0) return 0;
  const std::size_t whole_rows = std::min(index_->row_starts.count - 1, index_->field_ends.count / width);

  // A repeated header starts as the first did, or with a byte-order mark.
  const std::size_t compared = std::min<std::size_t>(layout.header.size(), 8);
  std::uint64_t header_start = compared == 0 ? 1 : 0;
  std::uint64_t header_mask = 0;
  std::memcpy(&header_start, layout.header.data(), compared);
  std::memset(&header_mask, 0xFF, compared);

  std::size_t rows = 0;
  for (; rows < whole_rows; ++rows) {
    ends += width;
    const std::size_t next = starts[rows + 1];
    if (ends[-1] >= next || ends[0] < next) break;
    const char* row = text.data() + starts[rows];
    const auto start = detail::load<std::uint64_t>(row);
    if ((start & header_mask) == header_start || *row == byte_order_mark[0] || (width == 1 && is_blank(*row)))
        [[unlikely]] {
      const std::string_view line(row, text.data() + find_byte(text, ends[-1], is_line_end));
      if (is_header(line) || trim(line, '\t').empty()) break;
    }
  }
  // Bare rows read as missing values, which is right only if a row follows them.
  while (rows > 0 && is_bare(text.substr(starts[rows - 1], starts[rows] - starts[rows - 1]), layout.dialect))
    --rows;
  return rows;
}

void RowReader::gather(std::string_view text, std::size_t first_row, std::size_t rows) {
  const std::uint16_t* starts = &index_->row_starts.at[first_row];
  const char** out = &row_starts_[rows_];
#pragma omp simd
  for (std::size_t row = 0; row < rows; ++row) out[row] = text.data() + starts[row];
  for (std::size_t request = 0; request < requests_.size(); ++request) {
    gather_column(text.data(), first_row, rows, request);
  }
}

void RowReader::gather_column(const char* text, std::size_t first_row, std::size_t rows,
                              std::size_t request) {
  const FieldIndex& index = *index_;
  const std::size_t width = binding_->layout.width;
  const std::size_t field = binding_->fields[request];
  const std::size_t first = first_row * width + field;
  const std::span cells(&buffers_[request].texts[rows_], rows);

  // A row's first field starts with the row, and any other after the end of the one before.
  const std::uint16_t* end = &index.field_ends.at[first];
  const std::uint16_t* start = field == 0 ? &index.row_starts.at[first_row] : end - 1;
  const std::size_t start_step = field == 0 ? 1 : width;
  const std::size_t gap = field == 0 ? 0 : 1;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t from = start[row * start_step] + gap;
    cells[row] = {text + from, end[row * width] - from};
  }

  if (index.has_padding) {
    const char also = binding_->layout.dialect.blanks() ? '\t' : ' ';
    for (std::string_view& cell : cells) cell = trim(without_leading_spaces(cell), also);
  }
  if (!index.has_quotes) return;
  for (std::string_view& cell : cells) {
    const std::size_t quoted = *cell.data() == '"' ? 1 : 0;
    cell = {cell.data() + quoted, cell.size() - 2 * quoted};
  }
  if (!index.has_doubled) return;
  find_escaped(text, index, cells, *escaped_);
  for (const std::size_t row : std::span(escaped_->at).first(escaped_->count)) {
    cells[row] = keep_undoubled(buffers_[request], cells[row]);
  }
}

/// Takes one record of any shape. Returns false at the text's end.
bool RowReader::take_record() {
  const Shape shape = parse_record();
  if (shape == Shape::nothing && window_->bytes().empty()) return false;
  if (shape == Shape::bare) {
    ++bare_rows_;
  } else if (shape == Shape::nothing) {
    check_comment();
  } else {
    const bool is_row =
        shape == Shape::row && record_.width() == binding_->layout.width && !is_header(record_.text());
    if (!is_row && !sets_aside()) refuse_record(shape);
    add_bare_rows();
    if (!is_row) {
      set_record_aside(shape);
      return true;
    }
    for (std::size_t request = 0; request < requests_.size(); ++request) {
      const Field& field = record_.fields()[binding_->fields[request]];
      ColumnBuffer& buffer = buffers_[request];
      buffer.texts[rows_] = field.escaped ? keep_undoubled(buffer, field.text) : field.text;
    }
    row_starts_[rows_] = record_.text().data();
    added(1);
  }
  scan_bytes_ = std::min(std::max(scan_bytes_, 2 * record_.text().size() + 64), scan_limit);
  consume_record();
  return true;
}

/// Parses the record at the window's start, and reads on until it is whole.
Shape RowReader::parse_record() {
  for (;;) {
    const Shape shape = record_.parse(window_->bytes(), window_->at_end(), binding_->layout.dialect);
    if (record_.text().size() > record_limit) {
      // A record that has run on past its first line can be put down to a stray quote.
      if (sets_aside() && find_byte(record_.text(), 0, is_line_end) < record_limit) return Shape::unclosed;
      refuse_record(shape);
    }
    if ((shape != Shape::incomplete && shape != Shape::unclosed) || window_->at_end()) return shape;
    flush();
    window_->fill();
  }
}

void RowReader::consume_record() {
  window_->consume(std::min(record_.text().size() + 1, window_->bytes().size()));
}

/// Looks beyond the end of a slice, to learn whether its last bare rows are the end of the file.
void RowReader::settle_bare_rows() {
  const Window::Mark start = window_->mark();
  bool row_follows = false;
  while (!row_follows && (window_->offset() < rows_end_ || has_rows_left())) {
    const Shape shape = parse_record();
    row_follows = shape != Shape::bare && shape != Shape::nothing;
    if (!row_follows) consume_record();
  }
  // The slice that has the last row speaks of it.
  rows_end_ = 0;
  // With only bare rows and the footer left, the following slices have no rows either.
  if (!row_follows) {
    bare_rows_ = 0;
    return;
  }
  add_bare_rows();
  flush();
  window_->go_to(start);
}

void RowReader::add_bare_rows() {
  const std::string_view nothing = window_->bytes().substr(0, 0);
  for (; bare_rows_ != 0; --bare_rows_) {
    for (ColumnBuffer& buffer : buffers_) buffer.texts[rows_] = nothing;
    row_starts_[rows_] = nothing.data();
    added(1);
  }
}

void RowReader::added(std::size_t rows) {
  rows_ += rows;
  if (rows_ == batch_rows) flush();
}

void RowReader::flush() {
  if (rows_ == 0) return;
  std::size_t rows = std::exchange(rows_, 0);
  for (std::size_t request = 0; request < requests_.size() && rows != 0;) {
    if (const auto row = cells_.read(buffers_[request], rows, requests_[request].reading)) {
      if (!sets_aside()) refuse_cell(request, *row);
      rows = set_words_aside(rows);
      request = 0;
    } else {
      columns_[request] = buffers_[request].view();
      ++request;
    }
  }
  if (rows != 0) (*visit_)({rows, columns_, *this});
  for (ColumnBuffer& buffer : buffers_) buffer.clear();
}

bool RowReader::is_header(std::string_view line) const {
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return !line.empty() && line == binding_->layout.header;
}

}  // namespace fanin::io::text
