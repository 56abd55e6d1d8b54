// Functions that return a substring. The result points into the argument.

#include <re2/re2.h>

#include <memory>

#include "table/expression/functions.hpp"
#include "table/expression/utf8.hpp"

namespace fanin::table::expression {
namespace {

constexpr std::string_view empty_separator = "a separator is empty";

void substring(const Call& call) {
  call.for_each_present([&](std::size_t row) {
    std::string_view text = call.in(0).texts[row];
    const std::int64_t start = as_count(call.in(1).real(row)).value_or(-1);
    if (start < 1) return call.fail(row, "the start must be a whole number, and the first character is 1");
    text.remove_prefix(character_offset(text, start - 1));
    if (call.arguments.size() == 3) {
      const std::int64_t length = as_count(call.in(2).real(row)).value_or(-1);
      if (length < 0) return call.fail(row, "the length must be a whole number, 0 or more");
      text = text.substr(0, character_offset(text, length));
    }
    call.out.set_text(row, text);
  });
}

/// The parts of a text between its separators, from the left.
class Parts {
 public:
  Parts(std::string_view text, std::string_view separator) : rest_(text), separator_(separator) {}

  std::optional<std::string_view> next() {
    if (ended_) return std::nullopt;
    const std::size_t end = separator_.size() == 1 ? rest_.find(separator_.front()) : rest_.find(separator_);
    const std::string_view part = rest_.substr(0, end);
    ended_ = end == std::string_view::npos;
    if (!ended_) rest_.remove_prefix(end + separator_.size());
    return part;
  }

 private:
  std::string_view rest_;
  std::string_view separator_;
  bool ended_ = false;
};

void split_part(const Call& call) {
  call.for_each_present([&](std::size_t row) {
    if (call.in(1).texts[row].empty()) return call.fail(row, empty_separator);
    std::int64_t index = as_count(call.in(2).real(row)).value_or(0);
    if (index == 0) return call.fail(row, "the part must be a whole number: the first is 1, and the last -1");
    Parts parts(call.in(0).texts[row], call.in(1).texts[row]);
    if (index < 0) {
      for (Parts counted = parts; counted.next();) ++index;
      ++index;
    }
    while (index > 1 && parts.next()) --index;
    set_text_or_missing(call.out, row, index == 1 ? parts.next().value_or("") : "");
  });
}

std::string_view without_blanks_around(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Empty if there is none.
std::string_view value_of_key(Parts parts, std::string_view key, std::string_view equals) {
  while (const std::optional<std::string_view> part = parts.next()) {
    std::string_view rest = without_blanks_around(*part);
    if (!rest.starts_with(key)) continue;
    rest.remove_prefix(key.size());
    if (!rest.starts_with(equals)) rest = without_blanks_around(rest);
    if (rest.starts_with(equals)) return without_blanks_around(rest.substr(equals.size()));
  }
  return {};
}

void field_value(const Call& call) {
  const bool has_marks = call.arguments.size() == 4;
  call.for_each_present([&](std::size_t row) {
    const std::string_view separator = has_marks ? call.in(2).texts[row] : ",";
    const std::string_view equals = has_marks ? call.in(3).texts[row] : "=";
    if (separator.empty() || equals.empty()) return call.fail(row, empty_separator);
    set_text_or_missing(call.out, row,
                        value_of_key({call.in(0).texts[row], separator}, call.in(1).texts[row], equals));
  });
}

std::shared_ptr<const RE2> compile_pattern(std::string_view pattern) {
  return std::make_shared<const RE2>(std::string(pattern), RE2::Quiet);
}

/// The first capture, or without one the whole match. Empty if there is no match.
std::string_view first_capture(const RE2& pattern, std::string_view text) {
  std::array<re2::StringPiece, 2> found;
  const int group = std::min(pattern.NumberOfCapturingGroups(), 1);
  if (!pattern.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, found.data(), group + 1))
    return {};
  return {found[group].data(), found[group].size()};
}

class ExtractKernel {
 public:
  void operator()(const Call& call) {
    // Matching is far slower than a cache lookup, and columns of names have many repeats.
    constexpr std::size_t remembered = 256;
    std::array<std::pair<std::string_view, std::string_view>, remembered> known{};
    call.for_each_present([&](std::size_t row) {
      if (pattern_ == nullptr || pattern_->pattern() != call.in(1).texts[row]) {
        pattern_ = compile_pattern(call.in(1).texts[row]);
        known = {};
      }
      if (!pattern_->ok()) return call.fail(row, "not a regular expression");
      const std::string_view text = call.in(0).texts[row];
      auto& [subject, capture] = known[std::hash<std::string_view>()(text) % remembered];
      if (subject != text) capture = first_capture(*pattern_, subject = text);
      set_text_or_missing(call.out, row, capture);
    });
  }

 private:
  std::shared_ptr<const RE2> pattern_;
};

}  // namespace

std::string why_not_a_pattern(std::string_view pattern) { return compile_pattern(pattern)->error(); }

std::vector<Function> text_part_functions() {
  using enum Type;
  return {
      {"substr", {text, number}, text, substring},
      {"substr", {text, number, number}, text, substring},
      {"split", {text, text, number}, text, split_part},
      {"field", {text, text}, text, field_value},
      {"field", {text, text, text, text}, text, field_value},
      {"extract", {text, text}, text, ExtractKernel()},
  };
}

}  // namespace fanin::table::expression
