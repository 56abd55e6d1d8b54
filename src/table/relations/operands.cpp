#include "table/relations/operands.hpp"

#include <fmt/format.h>

#include "table/expression/rewriting.hpp"
#include "table/relations/projection.hpp"

namespace fanin::table {
namespace {

using expression::Syntax;

constexpr std::string_view bin_start = "bin(";

/// The COLUMN in `bin(COLUMN,WIDTH)`, verbatim. It may be a name that does not parse as an expression.
std::optional<std::string> binned_name(const std::string& text) {
  const std::size_t comma = text.rfind(',');
  if (!text.starts_with(bin_start) || comma == std::string::npos) return std::nullopt;
  return text.substr(bin_start.size(), comma - bin_start.size());
}

std::optional<Syntax> try_parsing(const std::string& text) {
  try {
    return expression::parse_expression("", text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string trimmed(std::string text) {
  return text.erase(text.find_last_not_of(' ') + 1).erase(0, text.find_first_not_of(' '));
}

/// Whether text that does not parse was more likely meant as an expression than as a name.
bool looks_like_expression(const std::string& text) {
  const std::size_t bracket = text.find('(');
  return text.find_first_of("+*^<>=\"`") != std::string::npos ||
         (bracket != std::string::npos && bracket > 0 &&
          text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == bracket);
}

}  // namespace

std::vector<std::size_t> top_level_places(const std::string& text, char separator) {
  std::vector<std::size_t> places;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    // A quote that is never closed is part of a name, such as `5" disks`.
    const std::size_t closing =
        letter == '"' || letter == '`' ? text.find(letter, at + 1) : std::string::npos;
    if (closing != std::string::npos) at = closing;
    depth += (letter == '(' || letter == '[') - (depth > 0 && (letter == ')' || letter == ']'));
    if (letter == separator && depth == 0) places.push_back(at);
  }
  return places;
}

std::optional<std::pair<std::string, std::string>> split_at_equals(const std::string& text) {
  for (const std::size_t at : top_level_places(text, '=')) {
    if (at == 0 || std::string_view("=!<>").find(text[at - 1]) != std::string_view::npos ||
        text[at + 1] == '=')
      continue;
    return std::pair(trimmed(text.substr(0, at)), trimmed(text.substr(at + 1)));
  }
  return std::nullopt;
}

Names split_list(const std::string& list) {
  std::vector<std::size_t> ends = top_level_places(list, ',');
  if (ends.empty()) return {list};
  ends.push_back(list.size());
  Names parts;
  for (std::size_t start = 0; const std::size_t end : ends) {
    parts.push_back(trimmed(list.substr(start, end - start)));
    start = end + 1;
  }
  return parts;
}

void add_hints(Names& hints, const Names& texts) {
  for (const std::string& text : texts) {
    hints.push_back(text);
    if (const Names parts = split_list(text); parts.size() > 1) {
      add_hints(hints, parts);
    } else if (const auto sides = split_at_equals(text)) {
      add_hints(hints, {sides->second});
    } else if (const auto syntax = try_parsing(text)) {
      for (std::string& name : hints_of(*syntax)) {
        if (name != text) hints.push_back(std::move(name));
      }
    }
    if (const auto name = binned_name(text)) hints.push_back(*name);
  }
}

void require_distinct_names(Names names) {
  std::ranges::sort(names);
  if (const auto twin = std::ranges::adjacent_find(names); twin != names.end())
    throw detail::usage_error(
        fmt::format("the result would have two columns named {} (NAME= in front of one renames it)",
                    detail::in_quotes(*twin)));
}

bool Operands::is_column(const std::string& text) const {
  const io::ColumnInfo* column = find_column(relation_->columns(), text);
  return (column != nullptr && column->visibility != io::Visibility::internal) ||
         !components_of(relation_->columns(), text).empty();
}

std::string Operands::column(const std::string& text) {
  const io::ColumnInfo* column = find_column(relation_->columns(), text);
  return column != nullptr && column->visibility != io::Visibility::internal ? text : computed(text, false);
}

Names Operands::columns(const std::string& text) {
  const Names components = components_of(relation_->columns(), text);
  return components.empty() ? Names{column(text)} : components;
}

Syntax Operands::parsed(const std::string& text) const {
  const auto binned = binned_name(text);
  if (!binned || !is_column(*binned)) return expression::parse_expression(label_, text);
  const std::string rest = text.substr(bin_start.size() + binned->size());
  return expression::parse_expression(label_,
                                      std::string(bin_start) + expression::back_quoted(*binned) + rest);
}

std::string Operands::computed(const std::string& text, bool may_be_constant) {
  if (const auto known = computed_.find(text); known != computed_.end()) return known->second;
  if (!looks_like_expression(text) && !try_parsing(text)) relation_->refuse_column(text);
  Syntax syntax = parsed(text);
  // An unknown column named like 2021 or 2020-01 must not be mistaken for a constant.
  const Names used = hints_of(syntax);
  if ((used.empty() && !may_be_constant) || used == Names{text}) {
    if (!expression::is_origin_call(text)) relation_->refuse_column(text);
  }
  syntax.name = unused_name(relation_->columns(), text);
  add_let(relation_, syntax, io::Visibility::internal);
  return computed_[text] = syntax.name;
}

Names Operands::items(const Names& lists) const {
  Names all;
  for (const std::string& list : lists)
    std::ranges::copy(is_column(list) ? Names{list} : split_list(list), std::back_inserter(all));
  return all;
}

std::vector<NamedOperand> Operands::named(const Names& lists) {
  std::vector<NamedOperand> found;
  for (const std::string& item : items(lists)) {
    std::string name = item;
    std::string text = item;
    const auto sides = is_column(item) ? std::nullopt : split_at_equals(item);
    if (sides) {
      const auto quoted = sides->first.starts_with('`') ? try_parsing(sides->first) : std::nullopt;
      name = quoted ? quoted->terms.back().text : sides->first;
      text = sides->second;
    }
    const Names components = components_of(relation_->columns(), text);
    for (const std::string& component : components)
      found.push_back({name + component.substr(text.size()), component});
    if (!components.empty()) continue;
    const bool may_be_constant = sides && !is_column(text) && try_parsing(text);
    found.push_back({name, may_be_constant ? computed(text, true) : column(text)});
  }
  return found;
}

}  // namespace fanin::table
