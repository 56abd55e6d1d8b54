#include "io/text/trial.hpp"

#include <algorithm>
#include <set>

#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

bool is_parsed(Record::Shape shape) { return shape == Record::Shape::row || shape == Record::Shape::bare; }

std::vector<std::string> values_of(const std::vector<Field>& fields) {
  std::vector<std::string> values;
  values.reserve(fields.size());
  for (const Field& field : fields) values.push_back(field.value());
  return values;
}

/// Whether rows that have one field more than the header's `names` start with R's row names, and are not
/// split at a blank or a comma inside a value.
bool have_row_names(const std::vector<const SampleLine*>& rows, std::size_t names, const Dialect& dialect) {
  std::set<std::string_view> seen;
  for (const SampleLine* row : rows) {
    if (row->width() == names + 1 && !seen.insert(row->fields[0].text).second) return false;
  }
  return rows[0]->fields[0].quoted || dialect.delimiter == '\t' ||
         (names > 1 && (rows.size() > 1 || dialect.delimiter != ','));
}

}  // namespace

std::size_t SampleLine::filled() const {
  return std::ranges::count_if(fields, [](const Field& field) { return !field.text.empty(); });
}

Trial::Trial(const Sample& sample, char delimiter, const ReadOptions& options)
    : dialect{.delimiter = delimiter} {
  if (options.quotes == ReadOptions::Quotes::none) dialect.quoting = Quoting::none;
  if (!options.quotes && delimiter == '\t') dialect.quoting = Quoting::within_line;

  constexpr std::size_t most_lines = 2000;
  std::size_t rows = 0;
  Record record;
  for (std::string_view rest = sample.text;
       !rest.empty() && rows < 2 * header_search_lines && lines.size() < most_lines;) {
    const std::string_view line = rest.substr(0, find_byte(rest, 0, is_line_end));
    const bool hashed = trim(line, '\t').starts_with('#');
    const auto shape = record.parse(hashed ? line : rest, true, dialect);
    // The sample may end inside a record.
    if (shape == Record::Shape::unclosed && !hashed && !sample.whole && rows > 0) break;
    if (shape == Record::Shape::row) {
      lines.push_back({record.text(), record.fields(), hashed});
    } else if (shape == Record::Shape::unclosed || shape == Record::Shape::after_quote) {
      lines.push_back({line, {}, hashed});
    }
    if (!hashed && shape != Record::Shape::nothing && shape != Record::Shape::bare) ++rows;
    rest.remove_prefix(std::min(rest.size(), (is_parsed(shape) ? record.text().size() : line.size()) + 1));
  }
}

std::vector<const SampleLine*> Trial::rows_from(std::size_t first, bool or_hashed) const {
  std::vector<const SampleLine*> rows;
  for (const bool hashed : {false, or_hashed}) {
    for (const SampleLine& line : std::span(lines).subspan(first)) {
      if (line.hashed == hashed) rows.push_back(&line);
    }
    if (!rows.empty()) break;
  }
  return rows;
}

void Heading::measure() {
  const auto rows = trial->rows_from(line + 1, !hashed && !trial->dialect.blanks());
  const auto rows_of = [&](std::size_t fields) -> std::size_t {
    return std::ranges::count(rows, fields, &SampleLine::width);
  };
  width = names.size();
  if (!rows.empty() && rows_of(width) == 0) {
    const auto ends_empty = [](const SampleLine* row) {
      return row->width() == 0 || row->fields.back().text.empty();
    };
    if (rows[0]->width() + 1 == width && width > 1 && names.back().empty()) {
      // Only the header ends with a separator.
      names.pop_back();
      --width;
    } else if (rows[0]->width() == width + 1 && std::ranges::all_of(rows, ends_empty)) {
      ++width;
    } else if (rows[0]->width() == width + 1 && have_row_names(rows, width, trial->dialect)) {
      ++width;
      first_field = 1;
    }
  }
  const std::size_t fitting = rows_of(width);
  fit = fitting == rows.size() ? Fit::all : 2 * fitting >= rows.size() ? Fit::most : Fit::poor;
}

std::vector<Heading> headings_of(const Trial& trial, std::size_t line) {
  const SampleLine& sampled = trial.lines[line];
  std::vector<Heading> headings;
  const auto add_after_hash = [&](char delimiter) {
    std::string_view text = trim(sampled.text, ' ');
    text = text.substr(std::min(text.find_first_not_of('#', text.find('#')), text.size()));
    // "#,name" has a column that is called #.
    if (text.starts_with(trial.dialect.delimiter) && !is_blank(trial.dialect.delimiter)) return;
    Record record;
    if (record.parse(text, true, {delimiter, trial.dialect.quoting}) != Record::Shape::row) return;
    if (!record.fields()[0].text.empty())
      headings.push_back({&trial, line, values_of(record.fields()), true});
  };

  const bool blanks = trial.dialect.blanks();
  if (sampled.hashed) add_after_hash(trial.dialect.delimiter);
  if (sampled.width() != 0 && !(sampled.hashed && blanks))
    headings.push_back({&trial, line, values_of(sampled.fields)});
  if (sampled.hashed && !blanks && !trial.rows_from(line + 1, false).empty()) add_after_hash(' ');
  return headings;
}

}  // namespace fanin::io::text
