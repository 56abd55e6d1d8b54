#include "io/text/lammps_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/characters.hpp"

namespace fanin::io::text {

DumpReader::DumpReader(TableInputs& inputs, const DumpQuery& query, DumpIndex& index, const Slice& slice)
    : inputs_(inputs),
      query_(query),
      file_(slice.file),
      rows_(query.row_requests, inputs.options),
      field_numbers_(query.step_fields.size()),
      field_columns_(query.step_fields.size()),
      columns_(query.sources.size()) {
  rows_.open({inputs.open_table(file_)});
  if (slice.begin != 0) resume(slice.begin, index.before({file_, slice.begin}));
}

void DumpReader::resume(std::uint64_t cut, const DumpIndex::Lookback& before) {
  if (!before.item) return;
  seek_step(window(), *before.item);
  read_header();
  if (cut <= window().offset()) return;
  window().seek(cut - 1);
  const bool at_line_start = std::ranges::all_of(window().peek(1), is_line_end);
  window().skip_line();
  rows_seen_ = before.line_ends - (at_line_start ? 1 : 0);  // One of the lines is the item's.
  counted_lines_ = true;
}

void DumpReader::read(std::uint64_t end, VisitBatch visit) {
  for (Window& text = window(); text.offset() < end;) {
    const std::size_t item = find_item(text.bytes());
    const std::string_view rows = text.bytes().substr(0, item);
    if (const std::size_t whole = after_last_byte(rows, rows.size(), is_line_end); whole != 0) {
      read_rows(std::min(end, text.offset() + whole), visit);
      continue;
    }
    if (item == rows.npos && !text.at_end()) {
      if (rows.size() > record_limit) throw text.too_long("line");
      text.fill();
      continue;
    }
    if (trim(rows, '\t').empty() || rows == byte_order_mark) {
      text.consume(rows.size());
    } else {
      read_unended_row(rows, visit);
    }
    require_all_rows();
    if (item == rows.npos) return;
    read_header();
  }
}

void DumpReader::read_header() {
  Window& text = window();
  step_start_ = text.mark();
  while (!step_.parse(text.bytes(), [&](const char* byte) { return text.place(text.offset_of(byte)); })) {
    if (text.bytes().size() > record_limit) throw text.too_long("header");
    if (!text.fill()) throw cut_off("the file ends in its header");
  }
  if (!step_.units.empty() && !query_.units.empty() && step_.units != query_.units) {
    throw detail::input_error(
        fmt::format("{}: {} is in the units {}, but the first is in {}: run the job on each apart",
                    text.place(text.offset()), step_.label(), detail::in_quotes(step_.units),
                    detail::in_quotes(query_.units)));
  }
  if (step_.rows != 0) bind();
  text.consume(step_.bytes);
  in_step_ = true;
  rows_seen_ = 0;
  counted_lines_ = false;
}

/// Finds the query's columns in the step.
void DumpReader::bind() {
  const auto place = [&] { return fmt::format("{}: {}", window().name(), step_.label()); };
  for (std::size_t i = 0; i < field_columns_.size(); ++i) {
    const std::string& name = query_.step_fields[i];
    const Value* value = step_.find(name);
    if (value == nullptr)
      throw detail::input_error(fmt::format("{} has no {} in its header", place(), detail::in_quotes(name)));
    if (const auto* whole = std::get_if<std::int64_t>(value)) field_numbers_[i].integer = *whole;
    if (const auto* real = std::get_if<double>(value)) field_numbers_[i].real = *real;
    field_columns_[i] = {.present = bit(static_cast<Kind>(value->index())),
                         .numbers = &field_numbers_[i],
                         .encoding = Encoding::constant,
                         .stamp = new_stamp()};
  }
  if (step_.columns == bound_columns_) return;
  Layout layout{.dialect = {.delimiter = ' ', .quoting = Quoting::none}};
  for (std::string_view names = step_.columns; !names.empty();)
    layout.columns.push_back({.name = std::string(take_word(names))});
  layout.width = layout.columns.size();
  std::vector<std::size_t> fields = match_columns(layout, query_.row_requests, place());
  binding_ = std::make_shared<const Binding>(Binding{std::move(layout), std::move(fields)});
  rows_.rebind(binding_);
  bound_columns_ = step_.columns;
}

void DumpReader::read_rows(std::uint64_t end, VisitBatch visit) {
  Window& text = window();
  if (!in_step_ || step_.rows == 0) {
    const bool is_row = !trim(text.peek_line(), '\t').empty();
    if (is_row && !in_step_) throw not_a_dump();
    rows_seen_ += is_row ? 1 : 0;
    return text.skip_line();
  }
  const auto add_step_fields = [&](const Batch& batch) {
    rows_seen_ += batch.rows;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto [of_step, index] = query_.sources[i];
      columns_[i] = of_step ? field_columns_[index] : batch.columns[index];
    }
    visit(batch.with(columns_));
  };
  rows_.read_section(end, add_step_fields, [this](const BadRow& row) {
    throw detail::input_error(
        fmt::format("{}, line {}, in {}: {}", window().name(), row.line, step_.label(), row.problem));
  });
}

/// The file ends in the row, or another run has added its steps to it.
void DumpReader::read_unended_row(std::string_view row, VisitBatch visit) {
  if (!in_step_) throw not_a_dump();
  const bool ends_file = row.size() == window().bytes().size();
  std::size_t width = 0;
  for (std::string_view rest = row; !take_word(rest).empty();) ++width;
  recount();
  if (!ends_file || rows_seen_ + 1 != step_.rows || width != binding_->layout.width) {
    throw cut_off(
        fmt::format("it ends inside row {} of {}, {}", rows_seen_ + 1, step_.rows, detail::in_quotes(row)));
  }
  if (!is_blank(row.back()) && std::ranges::count(binding_->fields, width - 1) != 0) {
    throw cut_off(fmt::format("its last row, {}, may lack digits; if it is whole, add a line end to the file",
                              detail::in_quotes(row)));
  }
  read_rows(window().offset() + row.size(), visit);
}

void DumpReader::recount() {
  if (!std::exchange(counted_lines_, false)) return;
  const std::unique_ptr<Window> again = inputs_.open(file_);
  rows_seen_ = 0;
  for (again->seek(step_start_.offset + step_.bytes);
       again->offset() < window().offset() && !again->peek(1).empty(); again->skip_line())
    rows_seen_ += trim(again->peek_line(), '\t').empty() ? 0 : 1;
}

void DumpReader::require_all_rows() {
  if (!in_step_ || rows_seen_ == step_.rows) return;
  recount();
  if (rows_seen_ < step_.rows)
    throw cut_off(fmt::format("it has {} of its {} {}", rows_seen_, step_.rows, in_lower_case(step_.noun)));
  if (rows_seen_ > step_.rows) {
    throw detail::input_error(fmt::format("{}: {} has {} rows, but its header counts {} {}", window().name(),
                                          step_.label(), rows_seen_, step_.rows, in_lower_case(step_.noun)));
  }
}

Error DumpReader::cut_off(const std::string& how) {
  const std::uint64_t line = step_start_.line != 0 ? step_start_.line : window().line_at(step_start_.offset);
  return detail::input_error(fmt::format(
      "{}, line {}: {} is cut off: {}{}", window().name(), line, step_.label(), how,
      line > 1 ? fmt::format(" (the steps before it are the first {} lines, which head -n keeps)", line - 1)
               : ""));
}

Error DumpReader::not_a_dump() {
  return detail::input_error(fmt::format("{} is not a LAMMPS dump, as the first input is: it starts with {}",
                                         window().name(), detail::in_quotes(window().peek_line())));
}

}  // namespace fanin::io::text
