#include "table/expression/rewriting.hpp"

namespace fanin::table::expression {
namespace {

bool names_column(const Term& term) {
  return term.form == Term::Form::quoted_name || (term.form == Term::Form::name && term.text != "pi");
}

std::string enclosed(const std::string& text, char quote) {
  std::string source(1, quote);
  for (const char letter : text) source.append(letter == quote ? 2 : 1, letter);
  return source + quote;
}

std::optional<std::string> origin_call(const Syntax& syntax, const Term& call) {
  if (call.form != Term::Form::call) return std::nullopt;
  const std::size_t count = call.arguments.size();
  if ((call.text == "file" || call.text == "row") && count == 0) return call.text + "()";
  if (call.text != "attr" || count < 1 || count > 2) return std::nullopt;
  const Term& path = syntax.terms[call.arguments.front()];
  const Term& index = syntax.terms[call.arguments.back()];
  if (path.form != Term::Form::text || (count == 2 && index.form != Term::Form::number)) return std::nullopt;
  return "attr(" + enclosed(path.text, '"') + ")" + (count == 2 ? "[" + index.text + "]" : "");
}

/// The part of the expression that ends in the term `root`.
Syntax part_of(const Syntax& syntax, std::size_t root) {
  std::size_t first = root;
  while (!syntax.terms[first].arguments.empty()) first = syntax.terms[first].arguments.front();
  Syntax part{syntax.option, syntax.source};
  for (std::size_t i = first; i <= root; ++i) {
    for (std::size_t& argument : part.terms.emplace_back(syntax.terms[i]).arguments) argument -= first;
  }
  return part;
}

}  // namespace

std::vector<std::string> column_names(const Syntax& syntax) {
  std::vector<std::string> names;
  for (const Term& term : syntax.terms) {
    if (names_column(term)) names.push_back(term.text);
  }
  return names;
}

std::optional<Syntax> renamed(Syntax syntax,
                              detail::FunctionRef<std::optional<std::string>(const std::string&)> rename) {
  for (Term& term : syntax.terms) {
    if (!names_column(term)) continue;
    std::optional<std::string> name = rename(term.text);
    if (!name) return std::nullopt;
    term = {Term::Form::quoted_name, std::move(*name), term.at};
  }
  return syntax;
}

std::vector<std::string> origin_calls(const Syntax& syntax) {
  std::vector<std::string> calls;
  for (const Term& term : syntax.terms) {
    if (auto call = origin_call(syntax, term)) calls.push_back(std::move(*call));
  }
  return calls;
}

bool is_origin_call(const std::string& text) {
  if (text == "file()" || text == "row()") return true;
  if (!text.starts_with("attr(\"")) return false;
  try {
    const Syntax syntax = parse_expression("", text);
    return origin_call(syntax, syntax.terms.back()) == text;
  } catch (const Error&) {
    return false;
  }
}

bool has_computed_index(const Syntax& syntax, const Term& term) {
  return term.form == Term::Form::call && term.text == "attr" && term.arguments.size() == 2 &&
         syntax.terms[term.arguments.back()].form != Term::Form::number;
}

Syntax without_origin_calls(
    Syntax syntax,
    detail::FunctionRef<std::optional<std::string>(const std::string&, const Term&)> column_for) {
  std::vector<Term> terms;
  std::vector<std::size_t> moved_to;
  for (Term term : syntax.terms) {
    const std::optional<std::string> call = origin_call(syntax, term);
    if (std::optional<std::string> column = call ? column_for(*call, term) : std::nullopt) {
      terms.resize(terms.size() - term.arguments.size());  // Its arguments are literals, just before it.
      term = {Term::Form::quoted_name, std::move(*column), term.at};
    }
    for (std::size_t& argument : term.arguments) argument = moved_to[argument];
    moved_to.push_back(terms.size());
    terms.push_back(std::move(term));
  }
  syntax.terms = std::move(terms);
  return syntax;
}

std::vector<Syntax> conjuncts(const Syntax& condition) {
  std::vector<Syntax> parts;
  for (std::vector<std::size_t> open{condition.terms.size() - 1}; !open.empty();) {
    const std::size_t index = open.back();
    open.pop_back();
    const Term& term = condition.terms[index];
    if (term.form == Term::Form::call && term.text == "and") {
      open.insert(open.end(), term.arguments.rbegin(), term.arguments.rend());
    } else {
      parts.push_back(part_of(condition, index));
    }
  }
  return parts;
}

std::string back_quoted(const std::string& name) { return enclosed(name, '`'); }

}  // namespace fanin::table::expression
