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

std::string_view without_digits_at_end(std::string_view name) {
  return name.substr(0, after_last_byte(name, name.size(), [](char c) { return !is_digit(c); }));
}

/// Whether rows that have one field more than the header's `names` start with R's row names. Otherwise it may
/// as well be the last column that lacks a name, or a value may have been split at a blank or a comma.
bool have_row_names(const std::vector<const SampleLine*>& rows, const std::vector<std::string>& names,
                    const Dialect& dialect) {
  std::set<std::string_view> seen;
  bool are_quoted = true;
  bool are_counted = true;
  bool are_words = true;
  for (const SampleLine* row : rows) {
    if (row->width() != names.size() + 1) continue;
    const Field& first = row->fields[0];
    if (first.text.empty() || !seen.insert(first.text).second) return false;
    const bool is_word = is_letter(first.text.front());
    // R quotes row names that are numbers too, which nothing else does.
    are_quoted = are_quoted && first.quoted && (is_word || std::ranges::all_of(first.text, is_digit));
    are_counted = are_counted && first.text == std::to_string(seen.size());
    are_words = are_words && is_word;
  }
  const std::string first_name = in_lower_case(names[0]);
  const bool may_name_them =
      first_name.ends_with("id") || first_name.ends_with("name") ||
      is_among(first_name,
               "# i n no nr num number index idx row rank step iter iteration epoch frame run trial t time "
               "day date month year key label gene sample site station");
  if (may_name_them) return false;
  if (are_quoted) return true;
  if (are_counted) return names.size() > 1 && rows.size() > 1 && dialect.delimiter != ',';
  // The columns of a matrix have names of one kind, such as s1 and s2.
  return are_words && names.size() > 1 && is_digit(names[0].empty() ? ' ' : names[0].back()) &&
         without_digits_at_end(names[0]) == without_digits_at_end(names[1]);
}

}  // namespace

std::size_t SampleLine::filled() const {
  return std::ranges::count_if(fields, [](const Field& field) { return !field.text.empty(); });
}

Trial::Trial(const Sample& sample, char delimiter, const ReadOptions& options)
    : dialect{.delimiter = delimiter}, options(&options) {
  if (options.quotes == ReadOptions::Quotes::none) dialect.quoting = Quoting::none;
  if (!options.quotes && delimiter == '\t') dialect.quoting = Quoting::within_line;

  constexpr std::ptrdiff_t kept_at_each_end = 1000;
  std::size_t rows = 0;
  Record record;
  std::string_view rest = sample.text;
  while (!rest.empty() && rows < 2 * header_search_lines) {
    if (std::ssize(lines) == 3 * kept_at_each_end) {
      const auto middle = std::span(lines).subspan(kept_at_each_end, kept_at_each_end);
      const auto comments = std::ranges::remove_if(middle, &SampleLine::hashed);
      lines.erase(lines.begin() + 2 * kept_at_each_end - std::ssize(comments),
                  lines.begin() + 2 * kept_at_each_end);
    }
    const std::string_view line = rest.substr(0, find_byte(rest, 0, is_line_end));
    const bool commented = starts_with_marker(line, options.comment);
    const bool hashed = commented || starts_with_marker(line, "#");
    const auto shape = record.parse(hashed ? line : rest, true, dialect);
    // The sample may end inside a record.
    if (shape == Record::Shape::unclosed && !hashed && !sample.whole && rows > 0) break;
    if (shape == Record::Shape::row) {
      lines.push_back({record.text(), record.fields(), hashed, commented});
    } else if (shape == Record::Shape::unclosed || shape == Record::Shape::after_quote) {
      lines.push_back({line, {}, hashed, commented});
    }
    if (!hashed && shape != Record::Shape::nothing && shape != Record::Shape::bare) ++rows;
    rest.remove_prefix(std::min(rest.size(), (is_parsed(shape) ? record.text().size() : line.size()) + 1));
  }
  has_last_line = sample.whole && rest.empty();
  for (int left = has_last_line ? options.skip_footer.value_or(0) : 0; left > 0 && lines.size() > 1;
       lines.pop_back())
    left -= lines.back().commented ? 0 : 1;
}

std::size_t Trial::header_candidates() const {
  std::size_t line = 0;
  for (std::size_t rows = 0; line < lines.size() && rows <= header_search_lines; ++line)
    rows += lines[line].hashed ? 0 : 1;
  return line;
}

std::vector<const SampleLine*> Trial::rows_from(std::size_t first, bool or_hashed) const {
  std::vector<const SampleLine*> rows;
  for (const bool hashed : {false, or_hashed}) {
    for (const SampleLine& line : std::span(lines).subspan(first)) {
      if (line.hashed == hashed && !line.commented) rows.push_back(&line);
    }
    if (!rows.empty()) break;
  }
  return rows;
}

void Heading::measure() {
  auto rows = trial->rows_from(line + 1, !hashed && !trial->dialect.blanks());
  rows.erase(rows.begin(),
             rows.begin() +
                 std::min<std::ptrdiff_t>(trial->options->skip_after_header.value_or(0), std::ssize(rows)));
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
    } else if (rows[0]->width() == width + 1) {
      const bool has_row_names = trial->options->row_names;
      if (!has_row_names && std::ranges::all_of(rows, ends_empty)) {
        ++width;
      } else if (has_row_names || have_row_names(rows, names, trial->dialect)) {
        ++width;
        first_field = 1;
      } else {
        is_short = rows.size() > 1 && rows_of(width + 1) == rows.size();
      }
    }
  }
  const std::size_t fitting = rows_of(width);
  fit = fitting == rows.size() ? Fit::all : 2 * fitting >= rows.size() ? Fit::most : Fit::poor;
}

std::vector<Heading> headings_of(const Trial& trial, std::size_t line) {
  const SampleLine& sampled = trial.lines[line];
  std::vector<Heading> headings;
  const auto add_after_hash = [&](char delimiter) {
    std::string_view text = sampled.text;
    const std::string_view marker = sampled.commented ? std::string_view(trial.options->comment) : "#";
    text.remove_prefix(text.find(marker) + marker.size());
    text.remove_prefix(std::min(text.find_first_not_of(marker.back()), text.size()));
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
