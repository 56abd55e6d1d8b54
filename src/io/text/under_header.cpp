#include "io/text/under_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "io/text/characters.hpp"
#include "io/text/record.hpp"
#include "io/text/units.hpp"

namespace fanin::io::text {
namespace {

constexpr std::size_t most_rows_under_header = 4;
constexpr std::size_t rows_compared = 100;

/// Calls `visit` with each whole record that is not blank or a comment, and the position after it, while it
/// returns true.
template <class Visit>
void each_record(const FirstLines& lines, const Dialect& dialect, Visit visit) {
  Record record;
  for (std::size_t at = 0; at < lines.text.size();) {
    const Record::Shape shape = record.parse(lines.text.substr(at), true, dialect);
    if (shape == Record::Shape::unclosed && !lines.whole) return;
    const bool is_malformed = shape == Record::Shape::unclosed || shape == Record::Shape::after_quote;
    const std::size_t end = is_malformed ? find_byte(lines.text, at, is_line_end) : at + record.text().size();
    at = std::min(end + 1, lines.text.size());
    if (shape != Record::Shape::nothing && !visit(record, shape, at)) return;
  }
}

/// A number, a date or a time of day.
bool is_measured(std::string_view cell, const CellFormat& format) {
  if (!cell.empty() && is_digit(cell.front()) && cell.find_first_not_of("0123456789-+:/.,TZ ") == cell.npos)
    return true;
  return (bit(static_cast<Kind>(format.parse(cell).index())) & number_kinds) != 0;
}

/// Such as 1, 0.001 or 1e-6.
bool is_unit_of_ratio(std::string_view cell) {
  return is_among(in_lower_case(cell),
                  "1 1.0 0.01 0.001 1e-3 1e-03 1.0e-3 1.e-3 1e-6 1e-06 1.0e-6 1e-9 1e-09 1e-12");
}

bool is_bracketed(std::string_view cell) {
  return (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
}

/// The width and type of a column in the RDB format, such as `15s` or `10n`.
bool is_rdb_format(const Field& field) {
  const std::size_t digits = find_byte(field.text, 0, [](char c) { return !is_digit(c); });
  return digits + 1 == field.text.size() && is_among(in_lower_case(field.text.substr(digits)), "s n d");
}

/// Judges a table's first rows by those below them.
class RowJudge {
 public:
  enum class Verdict { data, not_data, unclear };
  struct Row {
    std::string_view text;
    std::vector<Field> fields;
  };

  RowJudge(const Layout& layout, const CellFormat& format) : layout_(layout), format_(format) {}

  void add_below(const Record& record) {
    if (record.width() == layout_.width) below_.push_back(record.fields());
  }

  Verdict judge(const Row& row) const {
    if (is_rule(row)) return Verdict::not_data;
    if (row.fields.size() != layout_.width) {
      const auto is_unit = [](const Field& field) { return names_a_unit(field.text); };
      return !below_.empty() && std::ranges::all_of(row.fields, is_unit) ? Verdict::not_data : Verdict::data;
    }
    const Evidence evidence = weigh(row);
    if (layout_.dialect.delimiter == '\t' && layout_.width > 1 && evidence.has_measured_column &&
        std::ranges::all_of(row.fields, is_rdb_format) && !evidence.recurs) {
      return Verdict::not_data;
    }
    if (evidence.recurs) return Verdict::data;
    // Some units look like values, as 1/s does.
    if (evidence.has_value || (evidence.has_number && (evidence.units == 0 || evidence.labels > 0)))
      return evidence.units > 1 && !below_.empty() ? Verdict::unclear : Verdict::data;
    if (evidence.has_number && evidence.units == 1) return Verdict::unclear;
    if (below_.empty())
      return evidence.units > 1 || (evidence.units == 1 && evidence.blank_labels > 0) ? Verdict::unclear
                                                                                      : Verdict::data;
    if (evidence.units > 0) {
      // A letter alone in its row may as well be a grade or a flag.
      const bool is_sure = evidence.other_words.empty() && evidence.labels == 0 && row.text.size() > 1;
      return is_sure ? Verdict::not_data : Verdict::unclear;
    }
    const bool lacks_label = evidence.labels == 0 && evidence.blank_labels > 0;
    const bool is_odd = evidence.other_words.size() > 1 ||
                        std::ranges::any_of(evidence.other_words, is_bracketed) ||
                        (!evidence.other_words.empty() && lacks_label);
    return is_odd ? Verdict::unclear : Verdict::data;
  }

 private:
  struct Evidence {
    bool has_measured_column = false;
    bool recurs = false;      ///< One of its words is found below, in the same column.
    bool has_value = false;   ///< Such as `12kg` or `True`, above numbers.
    bool has_number = false;  ///< It can only be the unit of a ratio, such as 1.
    // Above numbers and times:
    std::size_t units = 0;
    std::set<std::string_view> other_words;
    // Above text:
    std::size_t labels = 0;
    std::size_t blank_labels = 0;
  };

  bool is_missing(std::string_view cell) const { return format_.parse(cell).index() == 0; }

  bool recurs(std::string_view cell, std::size_t field) const {
    return std::ranges::any_of(below_, [&](const auto& fields) { return fields[field].text == cell; });
  }

  bool is_rule(const Row& row) const {
    std::size_t cells = 0;
    for (std::size_t field = 0; field < row.fields.size(); ++field) {
      const std::string_view cell = row.fields[field].text;
      const std::size_t column = field - layout_.first_field;
      const bool fits = row.fields.size() == layout_.width && column < layout_.columns.size();
      const std::size_t name_size = fits ? layout_.columns[column].name.size() : 1;
      if (cell.empty() && (!fits || name_size == 0)) continue;
      // Dashes also stand for missing values.
      if (!is_dashes(cell) || is_missing(cell) || cell.size() < std::min<std::size_t>(name_size, 3))
        return false;
      if (fits && cell.size() < 3 && recurs(cell, field)) return false;
      ++cells;
    }
    return cells > 0 && row.text.size() >= 3;
  }

  bool is_measured_column(std::size_t field) const {
    std::ptrdiff_t lead = 0;
    for (const std::vector<Field>& fields : below_) {
      if (!is_missing(fields[field].text)) lead += is_measured(fields[field].text, format_) ? 1 : -1;
    }
    return lead > 0;
  }

  bool is_empty_column(std::size_t field) const {
    return !below_.empty() &&
           std::ranges::all_of(below_, [&](const auto& fields) { return is_missing(fields[field].text); });
  }

  Evidence weigh(const Row& row) const {
    Evidence evidence;
    for (std::size_t field = 0; field < layout_.width; ++field) {
      const std::string_view cell = row.fields[field].text;
      const std::string lower = in_lower_case(cell);
      const bool is_unit = !is_missing(cell) && names_a_unit(cell);
      const bool says_nothing =
          is_missing(cell) || is_dashes(cell) || is_among(lower, "# [] () [-] (-) none");
      const bool measured = below_.empty() ? is_unit : is_measured_column(field);
      evidence.has_measured_column |= measured;
      evidence.has_number |= is_measured(cell, format_);
      evidence.recurs |= !says_nothing && !is_measured(cell, format_) && recurs(cell, field);
      // Above a column without values, a unit speaks neither for data nor against it.
      if ((is_unit || is_unit_of_ratio(cell)) && is_empty_column(field)) continue;
      if (!measured) {
        const bool is_blank_label = says_nothing || (is_bracketed(cell) && !is_measured(cell, format_)) ||
                                    is_among(lower, "unit units unitless utc text string str char");
        ++(is_blank_label ? evidence.blank_labels : evidence.labels);
      } else if (is_unit) {
        ++evidence.units;
      } else if (says_nothing || is_measured(cell, format_)) {
        continue;
      } else if (is_among(lower, "true false missing unknown absent nd n.d.") ||
                 find_byte(cell, 0, is_digit) < find_byte(cell, 0, is_letter)) {
        evidence.has_value = true;
      } else if (std::ranges::any_of(cell, is_letter)) {
        evidence.other_words.insert(cell);
      }
    }
    return evidence;
  }

  const Layout& layout_;
  const CellFormat& format_;
  std::vector<std::vector<Field>> below_;
};

}  // namespace

RowsUnderHeader RowsUnderHeader::find(const FirstLines& lines, const Layout& layout,
                                      const CellFormat& format) {
  struct Candidate {
    RowJudge::Row row;
    RowsUnderHeader up_to_here;
  };
  std::vector<Candidate> candidates;
  RowJudge judge(layout, format);
  std::size_t rows = 0;
  std::size_t rows_below = 0;
  each_record(lines, layout.dialect, [&](const Record& record, Record::Shape shape, std::size_t end) {
    ++rows;
    if (shape != Record::Shape::row) return shape == Record::Shape::bare && rows < rows_compared;
    const auto is_value = [&](const Field& field) {
      return is_measured(field.text, format) && !(candidates.empty() && is_unit_of_ratio(field.text));
    };
    if (rows_below == 0 && candidates.size() < most_rows_under_header &&
        std::ranges::none_of(record.fields(), is_value)) {
      candidates.push_back({{record.text(), record.fields()}, {rows, end, record.text()}});
      return true;
    }
    judge.add_below(record);
    return !candidates.empty() && ++rows_below < rows_compared;
  });

  RowsUnderHeader found;
  for (const auto& [row, up_to_here] : candidates) {
    const RowJudge::Verdict verdict = judge.judge(row);
    if (verdict == RowJudge::Verdict::data) break;
    const bool is_unclear = verdict == RowJudge::Verdict::unclear;
    if (found.count == 0 || (is_unclear && !found.in_doubt)) found.named = row.text;
    found = {up_to_here.count, up_to_here.bytes, found.named, found.in_doubt || is_unclear};
  }
  return found;
}

RowsUnderHeader RowsUnderHeader::take(const FirstLines& lines, const Dialect& dialect, std::size_t wanted) {
  RowsUnderHeader taken;
  if (wanted == 0) return taken;
  each_record(lines, dialect, [&](const Record& /*record*/, Record::Shape /*shape*/, std::size_t end) {
    taken.bytes = end;
    return ++taken.count < wanted;
  });
  return taken;
}

std::string RowsUnderHeader::message(const std::string& place) const {
  const std::string keep = detail::setting("skip_after_header", std::int64_t{0});
  if (in_doubt) {
    return fmt::format("{}: {} may be a row of units or labels (to pass over it, pass {}; if it is data, {})",
                       place, detail::in_quotes(named),
                       detail::setting("skip_after_header", static_cast<std::int64_t>(count)), keep);
  }
  return fmt::format(
      "{}: passed over {}{} as units or a rule, in each file that has it (if it is data, pass {})", place,
      detail::in_quotes(named), count > 1 ? fmt::format(" and {} more", count - 1) : "", keep);
}

}  // namespace fanin::io::text
