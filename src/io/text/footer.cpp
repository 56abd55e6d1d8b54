#include "io/text/footer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/text/characters.hpp"
#include "io/text/record.hpp"
#include "io/text/units.hpp"

namespace fanin::io::text {
namespace {

constexpr std::size_t most_footnotes = 20;

/// Takes the last line that counts off the end of `text`. It is empty if there is none.
std::string_view pop_line(std::string_view& text, const Dialect& dialect) {
  while (!text.empty()) {
    const std::size_t end = after_last_byte(text, text.size(), [](char c) { return !is_line_end(c); });
    const std::size_t start = after_last_byte(text, end, is_line_end);
    const std::string_view line = text.substr(start, end - start);
    text = text.substr(0, start);
    if (!is_bare(line, dialect) && !trim(line, '\t').empty() && !is_comment(line, dialect)) return line;
  }
  return {};
}

/// Whether only the first field of a line is filled.
bool is_footnote(std::string_view line, const Layout& layout) {
  const char delimiter = layout.dialect.delimiter;
  if (layout.width == 1 || (layout.dialect.blanks() && line.find('\t') != std::string_view::npos))
    return false;
  line =
      line.substr(0, after_last_byte(line, line.size(), [&](char c) { return c != delimiter && c != ' '; }));
  return line.starts_with('"') ? line.find('"', 1) == line.size() - 1 : line.find(delimiter) == line.npos;
}

enum class Label {
  none,
  possible,  ///< It often is a key like any other.
  total,
};

Label label_of(std::string_view cell) {
  const std::string word = in_lower_case(trim(trim(cell, '*'), ':'));
  if (word == "grand total" || word == "grand totals" ||
      is_among(word,
               "total totals gesamt summe insgesamt gesamtergebnis totaal totale totales totalt \u5408\u8BA1 "
               "\u603B\u8BA1 \u5408\u8A08 \u0418\u0442\u043E\u0433\u043E")) {
    return Label::total;
  }
  const bool possible = word.find("total") != std::string::npos || is_among(word, "sum sums all overall");
  return possible ? Label::possible : Label::none;
}

std::optional<double> as_double(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* wide = std::get_if<Int128>(&value)) return static_cast<double>(*wide);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return {};
}

/// A last row, compared with the rows above it.
class TotalsCheck {
 public:
  TotalsCheck(const std::vector<Field>& fields, const CellFormat& format) : fields_(fields), format_(format) {
    const auto label = std::ranges::find_if(fields, [&](const Field& field) { return is_word(field.text); });
    label_field_ = label != fields.end() ? label - fields.begin() : 0;
    label_ = label != fields.end()    ? label_of(label->text)
             : fields[0].text.empty() ? Label::possible
                                      : Label::none;
    const auto has_digit = [](const Field& field) { return std::ranges::any_of(field.text, is_digit); };
    if (std::ranges::none_of(fields, has_digit)) label_ = Label::none;
  }

  Label label() const { return label_; }
  bool label_recurs() const { return label_recurs_; }
  bool has_subtotals() const { return has_subtotals_; }
  bool follows_rule() const { return follows_rule_; }

  /// Returns the size of the record at the end of `text` that is not whole, unless `at_end`.
  std::size_t add_rows_above(std::string_view text, bool at_end, const Layout& layout) {
    columns_.resize(fields_.size());
    for (Record record; !text.empty(); text.remove_prefix(std::min(record.text().size() + 1, text.size()))) {
      const Record::Shape shape = record.parse(text, at_end, layout.dialect);
      if (!at_end && (shape == Record::Shape::incomplete || shape == Record::Shape::unclosed)) break;
      if (shape != Record::Shape::row || record.width() != layout.width) continue;
      ++rows_above_;
      follows_rule_ = std::ranges::all_of(record.fields(), is_dashes, &Field::text);
      const std::string_view key = record.fields()[label_field_].text;
      label_recurs_ = key == fields_[label_field_].text;
      if (label_recurs_) return 0;
      has_subtotals_ = has_subtotals_ || in_lower_case(key).find("total") != std::string::npos;
      for (std::size_t field = 0; field < columns_.size(); ++field) {
        const std::string_view cell = record.fields()[field].text;
        Above& column = columns_[field];
        const double number = as_double(format_.parse(cell)).value_or(0);
        column.sum += number;
        column.largest = std::max(column.largest, std::abs(number));
        column.addends += number != 0 ? 1 : 0;
        column.filled += cell.empty() ? 0 : 1;
      }
    }
    return text.size();
  }

  /// `saw_all` says that all the rows above have been added.
  LastRow::Verdict verdict(bool saw_all) const {
    using enum LastRow::Verdict;
    if (label_recurs_ || (saw_all && rows_above_ == 0)) return data;
    if (!saw_all) return label_ == Label::total || outweighs_rows_above() ? unclear : data;

    // Without a label, small numbers add up by chance too often.
    const std::size_t least_addends = fields_[label_field_].text.empty() ? 4 : 2;
    std::size_t numbers = 0;
    std::size_t sums = 0;
    bool is_odd = has_subtotals_;
    bool has_other_key = false;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const std::string_view cell = fields_[field].text;
      const Above& above = columns_[field];
      const std::optional<double> number = as_double(format_.parse(cell));
      if (field == label_field_) continue;
      has_other_key |= field < label_field_
                           ? !cell.empty()
                           : is_word(cell) && is_letter(cell[0]) && label_of(cell) == Label::none;
      if (!number) {
        is_odd |= cell.empty() ? above.filled == rows_above_
                               : !is_letter(cell[0]) && std::ranges::any_of(cell, is_digit);
      } else if (above.addends > 0) {
        // Both the rows and their total may have been rounded.
        const double gap = std::abs(*number - above.sum);
        ++numbers;
        sums += above.addends >= least_addends && gap <= 1e-4 * std::abs(above.sum) + 1e-12 ? 1 : 0;
        is_odd |= gap <= 0.05 * std::abs(above.sum);
      }
    }
    if (label_ == Label::possible) return sums > 0 && 2 * sums >= numbers ? unclear : data;
    if (sums > 0 && 2 * sums >= numbers && !has_other_key && !follows_rule_) return totals;
    return is_odd ? unclear : data;
  }

 private:
  struct Above {
    double sum = 0;
    double largest = 0;
    std::size_t addends = 0;
    std::size_t filled = 0;
  };

  /// Whether half of its numbers are far above any in their column, and reach the sum of those that were
  /// added.
  bool outweighs_rows_above() const {
    std::size_t numbers = 0;
    std::size_t large = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      const Above& above = columns_[field];
      const std::optional<double> number = as_double(format_.parse(fields_[field].text));
      if (!number || above.addends == 0) continue;
      ++numbers;
      large += std::abs(*number) > std::max(10 * above.largest, 0.95 * std::abs(above.sum)) ? 1 : 0;
    }
    return large > 0 && 2 * large >= numbers;
  }

  bool is_word(std::string_view cell) const {
    return std::holds_alternative<std::string_view>(format_.parse(cell));
  }

  const std::vector<Field>& fields_;
  const CellFormat& format_;
  std::size_t label_field_;
  Label label_;
  std::vector<Above> columns_;
  std::size_t rows_above_ = 0;
  bool label_recurs_ = false;
  bool has_subtotals_ = false;
  bool follows_rule_ = false;
};

/// Gives `check` the rows before the one at which `window` stands, and returns whether it has seen them all.
/// A stream keeps only its opening, and a huge file would hold up all other ranks.
bool add_rows_before(const Window& window, std::uint64_t rows_start, const Layout& layout,
                     TotalsCheck& check) {
  constexpr std::uint64_t most_bytes = 1 << 30;
  const std::string opening = window.opening();
  std::uint64_t offset = window.offset_from_start(Window::opening_bytes);
  const bool sees_all = offset <= Window::opening_bytes;
  const std::string_view above = std::string_view(opening).substr(0, offset);
  const std::size_t left =
      check.add_rows_above(above.substr(std::min<std::uint64_t>(rows_start, above.size())), sees_all, layout);
  if (sees_all || check.label_recurs() || window.input().stream) return sees_all;
  offset = window.offset_from_start(most_bytes);
  if (offset > most_bytes) return false;

  const std::unique_ptr<Window> again = window.reopened();
  again->seek(std::max<std::uint64_t>(rows_start, above.size() - left));
  while (again->offset() < offset && !check.label_recurs()) {
    again->fill();
    const std::string_view text = again->bytes().substr(0, offset - again->offset());
    const bool at_end = again->offset() + text.size() == offset || again->at_end();
    again->consume(text.size() - check.add_rows_above(text, at_end, layout));
    if (at_end) return true;
    if (again->bytes().size() > record_limit) return false;
  }
  return again->offset() >= offset;
}

}  // namespace

std::size_t start_of_last_lines(std::string_view text, std::size_t count, const Dialect& dialect) {
  for (; count > 0 && !text.empty(); --count) pop_line(text, dialect);
  return text.size();
}

std::size_t start_of_last_row(std::string_view text, const Layout& layout) {
  for (std::size_t footnotes = 0; footnotes <= most_footnotes && !text.empty(); ++footnotes) {
    if (!is_footnote(pop_line(text, layout.dialect), layout)) break;
  }
  return text.size();
}

bool is_labelled_as_totals(const std::vector<Field>& fields, const CellFormat& format) {
  return TotalsCheck(fields, format).label() == Label::total;
}

LastRow judge_last_row(const Window& window, std::string_view text, std::uint64_t rows_start,
                       const Layout& layout, const CellFormat& format, std::optional<int> skip_footer) {
  using enum LastRow::Verdict;
  Record record;
  if (skip_footer == 0 || record.parse(text, true, layout.dialect) != Record::Shape::row ||
      record.width() != layout.width)
    return {};
  TotalsCheck check(record.fields(), format);
  if (check.label() == Label::none) return {};

  const bool sees_all = add_rows_before(window, rows_start, layout, check);
  const LastRow::Verdict verdict = check.verdict(sees_all);
  if (verdict == data && (check.label() != Label::total || !sees_all)) return {};

  std::int64_t footnotes = 0;
  for (text.remove_prefix(record.text().size()); !pop_line(text, layout.dialect).empty();) ++footnotes;
  const std::string row =
      fmt::format("{}: the last row, {},", window.place(window.offset()), detail::in_quotes(record.text()));
  const std::string skip =
      detail::setting("skip_footer", skip_footer.value_or(0) + footnotes + (check.follows_rule() ? 2 : 1));
  const std::string keep = detail::setting("skip_footer", std::int64_t{0});
  if (verdict == data || skip_footer)
    return {data, fmt::format("{} is read as data (if it holds totals, pass {})", row, skip)};
  if (verdict == totals && footnotes == 0)
    return {totals, fmt::format("{} is the sum of those above, and was passed over (if it is data, pass {})",
                                row, keep)};
  const std::string subtotals = check.has_subtotals() ? "; rows above it may hold subtotals, which need " +
                                                            detail::setting("where") + " as well"
                                                      : "";
  return {unclear, fmt::format("{} may hold totals (to pass over it, pass {}{}; if it is data, {})", row,
                               skip, subtotals, keep)};
}

}  // namespace fanin::io::text
