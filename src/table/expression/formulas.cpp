#include "table/expression/formulas.hpp"

#include <fmt/core.h>

#include "io/letter_case.hpp"
#include "io/text/number.hpp"
#include "table/expression/bins.hpp"

namespace fanin::table::expression {
namespace {

/// Each term costs about 40 KB of buffers.
constexpr std::size_t term_limit = 1000;

using Form = Term::Form;

std::string list_names(const std::vector<io::ColumnInfo>& columns,
                       const std::map<std::string, std::size_t>& lets) {
  std::string list =
      detail::listed(columns.size(), [&](std::size_t i) { return detail::in_quotes(columns[i].name); });
  for (const auto& [name, formula] : lets) list += (list.empty() ? "" : ", ") + detail::in_quotes(name);
  return list;
}

Function bin_function(const Syntax& syntax, const Term& call) {
  if (call.arguments.size() != 2) throw syntax.mistake(call.at, "write bin(VALUE,WIDTH)");
  const Term& width = syntax.terms[call.arguments[1]];
  const auto bins = width.form == Form::number ? Bins::of_width(width.text) : std::nullopt;
  if (!bins) {
    throw syntax.mistake(
        width.at, "a bin's width must be a plain number above 0, such as 0.1 or 2.5e9, of at most 18 digits");
  }
  return {"bin", {Type::number}, Type::number, *bins};
}

/// Why `given` cannot stand where `wanted` is needed, or nothing if it can.
const char* mismatch(Type given, Type wanted) {
  if (given == Type::text && wanted == Type::number)
    return "this is text, where a number is needed (number() converts it)";
  if (given != Type::number) return nullptr;
  if (wanted == Type::text) return "this is a number, where text is needed (text() converts it)";
  return wanted == Type::time ? "this is a number, where a date or a column of times is needed" : nullptr;
}

}  // namespace

Formulas::Formulas(std::optional<std::vector<io::ColumnInfo>> columns) : columns_(std::move(columns)) {}

std::size_t Formulas::add_let(const Syntax& syntax) {
  if (syntax.name.empty()) throw syntax.mistake(0, "the name is empty");
  if (lets_.contains(syntax.name))
    throw syntax.mistake(0, detail::in_quotes(syntax.name) + " is already defined");
  const std::size_t formula = add_expression(syntax);
  return lets_[syntax.name] = formula;
}

std::size_t Formulas::add_condition(const Syntax& syntax) {
  const std::size_t formula = add_expression(syntax);
  if (formulas_[formula].function.result == Type::text) {
    throw syntax.mistake(syntax.terms.back().at, "this is text, where a condition is needed");
  }
  return formula;
}

std::size_t Formulas::add_expression(const Syntax& syntax) {
  label_ = syntax.option + " " + detail::in_quotes(syntax.source);
  std::vector<std::size_t> formula_of_term;
  for (const Term& term : syntax.terms) {
    if (++terms_ > term_limit) {
      throw syntax.mistake(term.at,
                           fmt::format("the expressions have more than {} terms in all", term_limit));
    }
    std::vector<std::size_t> arguments = term.arguments;
    for (std::size_t& argument : arguments) argument = formula_of_term[argument];
    formula_of_term.push_back(add_term(syntax, term, std::move(arguments)));
  }
  return formula_of_term.back();
}

std::size_t Formulas::add_name(const std::string& name) {
  if (const auto let = find_let(name)) return *let;
  const io::ColumnInfo* info = find_column(name);
  formulas_.push_back(
      {.function = {.result = Type::any}, .column = name, .numeric = info != nullptr && info->numeric});
  return formulas_.size() - 1;
}

std::size_t Formulas::add_reading(std::size_t formula, io::Reading reading) {
  if (formulas_[formula].function.result != Type::text) return formula;
  label_ = formulas_[formula].label;
  return add(*find_function(reading == io::Reading::number ? "number" : "text", 1), {formula});
}

bool Formulas::knows(const std::string& name) const { return find_let(name) || find_column(name) != nullptr; }

std::optional<std::size_t> Formulas::find_let(const std::string& name) const {
  if (const auto exact = lets_.find(name); exact != lets_.end()) return exact->second;
  std::vector<decltype(lets_)::value_type> alike;
  for (const auto& let : lets_) {
    if (io::equal_ignoring_case(let.first, name)) alike.push_back(let);
  }
  if (alike.size() != 1) return std::nullopt;
  // A column that a let hides must not come back under another spelling.
  const io::ColumnInfo* column = find_column(name);
  const bool is_let = columns_ && (column == nullptr || column->name == alike.front().first);
  return is_let ? std::optional(alike.front().second) : std::nullopt;
}

const io::ColumnInfo* Formulas::find_column(const std::string& name) const {
  if (!columns_) return nullptr;
  const io::ColumnInfo* alike = nullptr;
  for (const io::ColumnInfo& column : *columns_) {
    if (column.name == name) return &column;
    if (io::equal_ignoring_case(column.name, name)) alike = &column;
  }
  return alike;
}

std::size_t Formulas::add_term(const Syntax& syntax, const Term& term, std::vector<std::size_t> arguments) {
  switch (term.form) {
    case Form::number: {
      const Value value = io::parse_cell(term.text);
      if (std::holds_alternative<std::string_view>(value))
        throw syntax.mistake(term.at, "the number is out of range");
      return add_constant(value);
    }
    case Form::text: return add_constant(std::string_view(term.text));
    case Form::call: return add_call(syntax, term, std::move(arguments));
    default: return add_name(syntax, term);
  }
}

std::size_t Formulas::add_name(const Syntax& syntax, const Term& term) {
  if (term.form == Form::name && term.text == "pi" && !lets_.contains("pi")) {
    if (const io::ColumnInfo* column = find_column("pi"); column != nullptr && column->name == "pi") {
      throw syntax.mistake(term.at,
                           "a column is named pi: write `pi` for the column, or pi() for the number");
    }
    return add(*find_function("pi", 0), {});
  }
  if (columns_ && !knows(term.text)) {
    const std::string problem = fmt::format("there is no column {}; there are {}",
                                            detail::in_quotes(term.text), list_names(*columns_, lets_));
    throw syntax.mistake(term.at, problem, Error::Kind::input);
  }
  return add_name(term.text);
}

std::size_t Formulas::add_call(const Syntax& syntax, const Term& term, std::vector<std::size_t> arguments) {
  const std::string& name = term.text;
  const auto is_literal = [&](std::size_t argument, Form form, std::string_view text) {
    const Term& given = syntax.terms[term.arguments[argument]];
    return given.form == form && given.text == text;
  };
  const auto call = [&](std::string_view function, std::vector<std::size_t> operands) {
    const Function* found = find_function(function, operands.size());
    if (found == nullptr) throw syntax.mistake(term.at, why_no_function(function, operands.size()));
    return add_checked(syntax, term, *found, std::move(operands));
  };

  if (name == "bin") {
    Function bins = bin_function(syntax, term);
    return add_checked(syntax, term, std::move(bins), {arguments[0]});
  }
  if ((name == "-" || name == "+") && arguments.size() == 1) {
    return call("*", {arguments[0], add_constant(std::int64_t{name == "-" ? -1 : 1})});
  }
  if (name == "^" && is_literal(1, Form::number, "2")) return call("*", {arguments[0], arguments[0]});
  if ((name == "==" || name == "!=") && (is_literal(0, Form::text, "") || is_literal(1, Form::text, ""))) {
    // An empty cell is missing, so a plain comparison would never find one.
    const std::size_t other = arguments[is_literal(0, Form::text, "") ? 1 : 0];
    const std::size_t empty = call("missing", {call("text", {other})});
    return name == "==" ? empty : call("not", {empty});
  }
  if (name == "attr" && arguments.size() == 1 && syntax.terms[term.arguments[0]].form != Form::text) {
    throw syntax.mistake(term.at, "attr takes a path in double quotes, such as \"/Header/BoxSize\"");
  }
  return call(name, std::move(arguments));
}

std::size_t Formulas::add_checked(const Syntax& syntax, const Term& term, Function function,
                                  std::vector<std::size_t> arguments) {
  const auto given = [&](std::size_t i) { return formulas_[arguments[i]].function.result; };
  std::vector<Type>& wanted = function.parameters;
  if (const std::size_t n = wanted.size();
      n >= 2 && wanted[n - 2] == Type::any && wanted[n - 1] == Type::any) {
    wanted[n - 2] = wanted[n - 1] = given(n - 2) != Type::any ? given(n - 2) : given(n - 1);
    if (function.result == Type::any) function.result = wanted.back();
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const char* problem = mismatch(given(i), wanted[i]))
      throw syntax.mistake(syntax.terms[term.arguments[i]].at, problem);
  }
  return add(std::move(function), std::move(arguments));
}

std::size_t Formulas::add_constant(const Value& value) {
  const Type type = std::holds_alternative<std::string_view>(value) ? Type::text : Type::number;
  return add({"constant", {}, type, constant_kernel(value)}, {});
}

std::size_t Formulas::add(Function function, std::vector<std::size_t> arguments) {
  bool numeric = function.result != Type::text;
  if (function.result == Type::any && function.guard == Guard::branches) {
    numeric = formulas_[arguments[1]].numeric && formulas_[arguments[2]].numeric;
  }
  formulas_.push_back({std::move(function), std::move(arguments), std::nullopt, label_, numeric});
  return formulas_.size() - 1;
}

}  // namespace fanin::table::expression
