#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "io/text/characters.hpp"
#include "io/text/footer.hpp"
#include "io/text/layout.hpp"
#include "io/text/other_formats.hpp"
#include "io/text/scan.hpp"
#include "io/text/trial.hpp"
#include "io/text/under_header.hpp"
#include "io/text/units.hpp"

namespace fanin::io::text {
namespace {

std::string skip_to(std::uint64_t line) {
  return detail::setting("skip", static_cast<std::int64_t>(line - 1));
}

/// The width above 1 that most of a trial's rows have.
struct WidthVote {
  const Trial* trial = nullptr;
  std::size_t width = 1;
  std::size_t votes = 0;
  std::size_t rows = 0;

  bool has_majority() const { return 2 * votes > rows; }
};

/// Finds a sample's separator and header. The header is the line that holds the most of the query's names;
/// where none holds any, it is told from the table's shape.
class LayoutFinder {
 public:
  LayoutFinder(const Sample& sample, const ReadOptions& options, const std::vector<std::string>& hints)
      : sample_(sample), options_(options), cells_(options) {
    for (const std::string& hint : hints) hints_.insert(in_lower_case(hint));
    // In the order of preference.
    const std::string_view delimiters = options.decimal_comma ? "\t;,| " : "\t,;| ";
    for (const char delimiter : options.delimiter ? std::string_view(&*options.delimiter, 1) : delimiters) {
      if (Trial trial(sample, delimiter, options); !trial.lines.empty()) trials_.push_back(std::move(trial));
    }
    if (trials_.empty()) throw detail::input_error(sample.name + " holds nothing but separators");
  }

  Layout find() {
    if (!options_.header) return without_header();
    std::optional<Heading> heading = by_names(options_.skip ? 0 : 1, options_.skip.has_value());
    if (!heading && !options_.skip) heading = by_shape();
    if (!heading) {
      throw detail::input_error(fmt::format("{}, line {}: the header's quotes do not match (pass {} or {})",
                                            sample_.name, line_of(trials_[0].lines[0].text),
                                            detail::setting("skip"), detail::setting("quotes", "none")));
    }
    return under(*heading);
  }

 private:
  std::uint64_t line_of(std::string_view text) const {
    return sample_.first_line + count_line_ends({sample_.text.data(), text.data()});
  }

  bool is_number(std::string_view cell) const {
    const auto kind = static_cast<Kind>(cells_.format().parse(cell).index());
    return kind != Kind::text && kind != Kind::missing;
  }
  bool is_word(std::string_view cell) const {
    return std::holds_alternative<std::string_view>(cells_.format().parse(cell));
  }
  bool has_number(const SampleLine& line) const {
    return std::ranges::any_of(line.fields, [&](const Field& field) { return is_number(field.text); });
  }
  bool has_number(const Heading& heading) const { return has_number(heading.trial->lines[heading.line]); }

  static bool is_commented(const Heading& heading) { return heading.trial->lines[heading.line].commented; }

  /// The lines that are no comments, or if there are none, those that start with #.
  std::vector<const SampleLine*> all_rows(const Trial& trial) const {
    auto rows = trial.rows_from(0, true);
    // Very many comments have been passed over, which are rows if the file has no others.
    const bool lost_rows = !rows.empty() && rows[0]->hashed && !options_.skip && sample_.first_line > 1;
    if (!rows.empty() && !lost_rows) return rows;
    throw detail::input_error(fmt::format(
        "{} holds nothing but comments (if it starts with its table, pass {})", sample_.name, skip_to(1)));
  }

  /// Whether a field holds numbers, and no words, in the rows of `width`.
  bool is_numeric(const std::vector<const SampleLine*>& rows, std::size_t width, std::size_t field) const {
    bool found = false;
    for (const SampleLine* row : rows) {
      if (row->width() != width) continue;
      if (is_word(row->fields[field].text)) return false;
      found = found || is_number(row->fields[field].text);
    }
    return found;
  }

  /// Whether a line has numbers in most of the fields in which the rows `below` have them.
  bool is_row_like(const SampleLine& line, const std::vector<const SampleLine*>& below) const {
    std::ptrdiff_t lead = 0;
    for (std::size_t field = 0; field < line.width(); ++field) {
      if (is_numeric(below, line.width(), field)) lead += is_word(line.fields[field].text) ? -1 : 1;
    }
    return lead >= 0;
  }

  /// A line with numbers, below a full line that is as wide, is a row whatever names it holds.
  bool is_under_a_header(const Trial& trial, std::size_t line) const {
    const SampleLine& row = trial.lines[line];
    return !row.hashed && has_number(row) &&
           std::ranges::any_of(std::span(trial.lines).first(line), [&](const SampleLine& above) {
             return !above.hashed && above.width() == row.width() && 2 * above.filled() > above.width();
           });
  }

  std::size_t hints_held(const Heading& heading) const {
    std::set<std::string> held;
    for (const std::string& name : heading.names) {
      if (std::string lower = in_lower_case(name); !name.empty() && hints_.contains(lower))
        held.insert(std::move(lower));
    }
    return held.size();
  }

  /// Greater is likelier. Blanks separate only if the rows agree, since names have blanks in them.
  static auto likelihood(const Heading& heading) {
    const Dialect& dialect = heading.trial->dialect;
    const bool splits = heading.names.size() > 1 && (heading.fit != Heading::Fit::poor || !dialect.blanks());
    return std::tuple(splits, heading.fit, heading.width > 1 || dialect.delimiter != '\t');
  }

  /// The best of the headings that hold at least `least_held` hints.
  std::optional<Heading> by_names(std::size_t least_held, bool first_line_only) {
    std::vector<Heading> best;
    for (const Trial& trial : trials_) {
      const std::size_t lines = first_line_only ? 1 : trial.header_candidates();
      for (std::size_t line = 0; line < lines; ++line) {
        for (Heading& heading : headings_of(trial, line)) {
          const std::size_t held = hints_held(heading);
          if (held < least_held || is_under_a_header(trial, line)) continue;
          if (held > std::exchange(least_held, held)) best.clear();
          heading.measure();
          best.push_back(std::move(heading));
        }
      }
    }
    if (best.empty()) return {};

    const Heading* chosen = &*std::ranges::max_element(best, {}, likelihood);
    for (const Heading& rival : best) {
      if (rival.text() == chosen->text() || rival.fit == Heading::Fit::poor) continue;
      if (std::get<0>(likelihood(rival)) != std::get<0>(likelihood(*chosen))) continue;
      const bool is_later = rival.text().data() > chosen->text().data();
      const Heading& upper = is_later ? *chosen : rival;
      const Heading& lower = is_later ? rival : *chosen;
      if (has_number(lower) && !has_number(upper)) {
        chosen = &upper;
      } else if ((upper.hashed && upper.names == lower.names) ||
                 (is_commented(upper) && !is_commented(lower))) {
        chosen = &lower;
      } else {
        doubt_between(upper.text(), lower.text());
        break;
      }
    }
    return *chosen;
  }

  WidthVote vote() const {
    WidthVote best;
    for (const Trial& trial : trials_) {
      const auto rows = trial.rows_from(0, true);
      std::map<std::size_t, std::size_t> votes;
      WidthVote own{&trial, 1, 0, rows.size()};
      for (const SampleLine* row : rows) {
        if (row->width() < 2 || ++votes[row->width()] < own.votes) continue;
        own.width = row->width();
        own.votes = votes[own.width];
      }
      if (best.trial == nullptr || own.votes > best.votes) best = own;
    }
    return best;
  }

  std::optional<Heading> by_shape() {
    const WidthVote shape = vote();
    const Trial& trial = *shape.trial;
    const auto rows = all_rows(trial);
    const bool ends_as_table = shape.votes > 0 && rows.back()->width() == shape.width;
    const bool is_table = shape.has_majority() || (ends_as_table && !trial.dialect.blanks());
    const std::size_t width = is_table ? shape.width : rows[0]->width();

    // The first row of the table's width, after titles that a spreadsheet has padded with separators.
    auto top = std::ranges::find_if(
        rows, [&](const SampleLine* row) { return row->width() == width && row->filled() > 1; });
    const auto first = std::ranges::find(rows, width, &SampleLine::width);
    if (top == rows.end() || has_number(**top) || (*first)->filled() == 0 || (*first)->fields[0].text.empty())
      top = first;
    const std::size_t line = *top - trial.lines.data();
    if (!is_table && line == 0) {
      if (has_number(**top) || ends_as_table) doubt_about((*top)->text);
      return by_names(0, true);
    }

    std::vector<Heading> own = headings_of(trial, line);
    if (own.empty()) return {};
    own[0].measure();
    // A first row may have a word above numbers too, as a VCF's "." is.
    if (has_number(**top) && line > 0 && trial.lines[line - 1].hashed && !trial.dialect.blanks() &&
        trial.lines[line - 1].width() == width) {
      for (Heading& heading : headings_of(trial, line - 1)) {
        heading.measure();
        if (heading.fit == Heading::Fit::all && !has_number(heading) &&
            is_row_like(**top, trial.rows_from(line + 1, true)))
          return heading;
      }
    }
    auto below = trial.rows_from(line + 1, true);
    const auto is_unit = [](const Field& field) {
      return field.text.empty() || is_dashes(field.text) || names_a_unit(field.text);
    };
    if (below.size() > 1 && std::ranges::all_of(below[0]->fields, is_unit)) below.erase(below.begin());
    for (std::size_t field = 0; field < width; ++field) {
      if (is_word((*top)->fields[field].text) && is_numeric(below, width, field)) {
        if (2 * (*top)->filled() <= width && !below.empty() && !has_number(*below[0])) break;
        return own[0];
      }
    }

    // Nothing tells the line from a row, so the header may be above it.
    std::vector<Heading> above;
    const std::size_t candidates = std::min(line, trial.header_candidates());
    for (std::size_t upper = 0; upper < candidates && above.size() < 2; ++upper) {
      if (trial.lines[upper].commented && !has_number(**top)) continue;
      if (!trial.lines[upper].hashed && upper + 1 != line) continue;
      for (Heading& heading : headings_of(trial, upper)) {
        if (heading.names.size() + 1 < width || heading.names.size() > width + 1) continue;
        heading.measure();
        if (heading.width != width || heading.fit == Heading::Fit::poor) continue;
        above.push_back(std::move(heading));
        break;
      }
    }
    if (above.empty()) {
      if (has_number(**top) || top != rows.begin() || 2 * (*top)->filled() < width) doubt_about((*top)->text);
      return own[0];
    }
    if (above.size() > 1 || !has_number(**top)) {
      doubt_between(above[0].text(), above.size() > 1 ? above[1].text() : (*top)->text);
    }
    return above[0];
  }

  void doubt_between(std::string_view upper, std::string_view lower) {
    doubt_ = fmt::format("{}: the header could be line {}, {}, or line {}, {} (pass {} or {})", sample_.name,
                         line_of(upper), detail::in_quotes(upper), line_of(lower), detail::in_quotes(lower),
                         skip_to(line_of(upper)), skip_to(line_of(lower)));
  }

  void doubt_about(std::string_view line) {
    doubt_ = fmt::format(
        "{}, line {}: it is not clear that {} is the header (if it is, pass {}; if there is none, {})",
        sample_.name, line_of(line), detail::in_quotes(line), skip_to(line_of(line)),
        detail::setting("header", false));
  }

  Layout without_header() const {
    const WidthVote shape = vote();
    const Trial* trial = shape.trial;
    std::size_t width = shape.width;
    if (!shape.has_majority()) {
      // The first row decides, and blanks in it are part of a value.
      const auto splitting = std::ranges::find_if(
          trials_, [](const Trial& other) { return !other.dialect.blanks() && other.lines[0].width() > 1; });
      trial = splitting != trials_.end() ? &*splitting : &trials_[trials_.size() > 1 ? 1 : 0];
      width = std::max<std::size_t>(all_rows(*trial)[0]->width(), 1);
    }
    Heading heading{trial, 0, {}, false, width};
    for (std::size_t field = 1; field <= width; ++field) heading.names.push_back(fmt::format("c{}", field));
    Layout layout = shaped_by(heading);
    add_types(layout, heading, 0);
    return layout;
  }

  Layout under(const Heading& heading) const {
    Layout layout = shaped_by(heading);
    layout.header = heading.text();
    layout.header_line = line_of(heading.text());
    layout.preamble =
        sample_.text.substr(0, heading.text().data() + heading.text().size() + 1 - sample_.text.data());
    layout.doubt = doubt_.empty() && heading.is_short ? short_header(layout) : doubt_;
    add_types(layout, heading, heading.line + 1);
    return layout;
  }

  std::string short_header(const Layout& layout) const {
    return fmt::format(
        "{}, line {}: the header {} has {} name{}, but the rows have {} fields (if each starts with a row "
        "name, as in R, "
        "pass {}; otherwise add the name, or pass {} {}{})",
        sample_.name, layout.header_line, detail::in_quotes(layout.header), layout.width,
        layout.width == 1 ? "" : "s", layout.width + 1, detail::setting("row_names", true),
        skip_to(layout.header_line + 1), detail::setting("header", false),
        layout.dialect.delimiter == ','
            ? "; a value with a decimal comma or a thousands separator needs quotes"
            : "");
  }

  Layout shaped_by(const Heading& heading) const {
    if (heading.width > column_limit) {
      throw detail::input_error(
          fmt::format("{} has more columns than the limit of {}", sample_.name, column_limit));
    }
    Layout layout{
        .dialect = heading.trial->dialect, .width = heading.width, .first_field = heading.first_field};
    // A marker such as "# " says which of the lines that start with # are comments.
    layout.dialect.comments = !options_.comment.starts_with('#') &&
                              ((heading.hashed && !is_commented(heading)) || layout.dialect.blanks());
    layout.dialect.comment = options_.comment;
    layout.columns.reserve(heading.names.size());
    for (const std::string& name : heading.names)
      layout.columns.push_back({.name = name, .format = cells_.format()});
    return layout;
  }

  /// Types the columns by the rows of data from `first_line` on.
  void add_types(Layout& layout, const Heading& heading, std::size_t first_line) const {
    const FirstLines lines{std::string_view(sample_.text).substr(layout.preamble.size()), sample_.whole};
    const RowsUnderHeader passed =
        options_.skip_after_header || !options_.header
            ? RowsUnderHeader::take(lines, layout.dialect, options_.skip_after_header.value_or(0))
            : RowsUnderHeader::find(lines, layout, cells_.format());
    if (!passed.named.empty()) {
      const std::string message =
          passed.message(fmt::format("{}, line {}", sample_.name, line_of(passed.named)));
      if (passed.in_doubt && layout.doubt.empty()) layout.doubt = message;
      if (!passed.in_doubt) std::tie(layout.under_header, layout.note) = std::pair(passed.named, message);
    }

    auto rows = heading.trial->rows_from(first_line, !layout.dialect.comments);
    std::erase_if(rows,
                  [&](const SampleLine* row) { return row->text.data() < lines.text.data() + passed.bytes; });
    layout.has_rows = !rows.empty();
    if (heading.trial->has_last_line && !options_.skip_footer && rows.size() > 1 &&
        rows.back()->width() == layout.width && is_labelled_as_totals(rows.back()->fields, cells_.format())) {
      rows.pop_back();
    }
    for (std::size_t i = 0; i < layout.columns.size(); ++i) {
      layout.columns[i].numeric = is_numeric(rows, layout.width, layout.first_field + i);
      layout.columns[i].has_words = std::ranges::any_of(rows, [&](const SampleLine* row) {
        return row->width() == layout.width && is_word(row->fields[layout.first_field + i].text);
      });
      layout.columns[i].integer_ids = holds_integer_ids(rows, layout.width, layout.first_field + i);
    }
  }

  /// Integers of up to three digits are so few that their text is found as quickly.
  static bool holds_integer_ids(const std::vector<const SampleLine*>& rows, std::size_t width,
                                std::size_t field) {
    std::size_t longest = 0;
    for (const SampleLine* row : rows) {
      const std::string_view cell = row->width() == width ? row->fields[field].text : std::string_view();
      const Value value = parse_cell(cell);
      if (std::holds_alternative<std::monostate>(value)) continue;
      if (!std::holds_alternative<std::int64_t>(value) || as_text(value) != cell) return false;
      longest = std::max(longest, cell.size());
    }
    return longest > 3;
  }

  const Sample& sample_;
  const ReadOptions& options_;
  CellReader cells_;
  std::set<std::string> hints_;
  std::vector<Trial> trials_;
  std::string doubt_;
};

}  // namespace

Layout find_layout(const Sample& sample, const ReadOptions& options, const std::vector<std::string>& hints) {
  if (!options.delimiter) refuse_markup(sample.text, sample.name);
  return LayoutFinder(sample, options, hints).find();
}

}  // namespace fanin::io::text
