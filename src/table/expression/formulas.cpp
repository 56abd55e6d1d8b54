#include "table/expression/formulas.hpp"

#include <fmt/format.h>

#include "io/text/number.hpp"
#include "table/expression/bins.hpp"
#include "table/expression/float16.hpp"

namespace fanin::table::expression {
namespace {

/// The limit for one expression, and for all that share a program. Each term costs about 40 KB of buffers.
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

Value number_of(const Syntax& syntax, const Term& term) {
  const Value value = io::parse_cell(term.text);
  if (std::holds_alternative<std::string_view>(value))
    throw syntax.mistake(term.at, "the number is out of range");
  return value;
}

/// The value of an `in` list's member, if it can go into the lookup set: a number, possibly negated, or a
/// non-empty string.
std::optional<Value> listed_value(const Syntax& syntax, const Term& term) {
  if (term.form == Form::number) return number_of(syntax, term);
  if (term.form == Form::text && !term.text.empty()) return std::string_view(term.text);
  if (term.form != Form::call || term.text != "-" || term.arguments.size() != 1) return std::nullopt;
  const Term& operand = syntax.terms[term.arguments[0]];
  if (operand.form != Form::number) return std::nullopt;
  const Value number = number_of(syntax, operand);
  const auto whole = as_whole(number);
  return whole ? Value(-*whole) : Value(-as_real(number));
}

/// For each term, whether it is part of a `listed_value`. Those need no formulas, so a list may be long.
std::vector<bool> listed_terms(const Syntax& syntax) {
  std::vector<bool> listed(syntax.terms.size());
  for (const Term& term : syntax.terms) {
    if (term.form != Form::call || term.text != "in") continue;
    for (std::size_t i = 1; i < term.arguments.size(); ++i) {
      const Term& member = syntax.terms[term.arguments[i]];
      if (!listed_value(syntax, member)) continue;
      listed[term.arguments[i]] = true;
      for (const std::size_t operand : member.arguments) listed[operand] = true;
    }
  }
  return listed;
}

/// Why the type `given` is not allowed where `wanted` is needed, or null if it is allowed.
const char* mismatch(Type given, Type wanted) {
  if (given == Type::text && wanted == Type::number)
    return "this is text, where a number is needed (number() converts it)";
  if (given != Type::number) return nullptr;
  if (wanted == Type::text) return "this is a number, where text is needed (text() converts it)";
  if (wanted != Type::time) return nullptr;
  return "this is a number, where a date or a column of times is needed (from_epoch() reads seconds since "
         "1970)";
}

}  // namespace

Formulas::Formulas(std::vector<io::ColumnInfo> columns)
    : columns_(std::move(columns)), column_names_(columns_, &io::ColumnInfo::name) {}

bool Formulas::has_room_for(const Syntax& syntax) const {
  const auto terms = static_cast<std::size_t>(std::ranges::count(listed_terms(syntax), false));
  return terms_ + terms <= term_limit || terms_ == 0;
}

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
  const std::vector<bool> listed = listed_terms(syntax);
  const std::size_t earlier_terms = terms_;
  for (const Term& term : syntax.terms) {
    if (listed[formula_of_term.size()]) {
      formula_of_term.emplace_back();
      continue;
    }
    if (terms_ - earlier_terms >= term_limit)
      throw syntax.mistake(term.at, fmt::format("the expression has more than {} terms", term_limit));
    ++terms_;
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
  formulas_.back().float16 = info != nullptr && info->float16;
  if (info != nullptr && !info->epoch_calendar.empty()) formulas_.back().time_column = formulas_.size() - 1;
  return formulas_.size() - 1;
}

std::size_t Formulas::add_reading(std::size_t formula, io::Reading reading) {
  if (formulas_[formula].function.result != Type::text) return formula;
  label_ = formulas_[formula].label;
  return add(*find_function(reading == io::Reading::number ? "number" : "text", 1), {formula});
}

bool Formulas::knows(const std::string& name) const { return find_let(name) || find_column(name) != nullptr; }

std::optional<std::size_t> Formulas::find_let(const std::string& name) const {
  const io::NameMatch match = io::match_name(lets_, name, &decltype(lets_)::value_type::first);
  if (!match.position()) return std::nullopt;
  const auto& [let, formula] = *std::next(lets_.begin(), *match.position());
  if (match.exact) return formula;
  // A column that a let shadows must not be reachable through a different letter case.
  const io::ColumnInfo* column = find_column(name);
  return column == nullptr || column->name == let ? std::optional(formula) : std::nullopt;
}

const io::ColumnInfo* Formulas::find_column(const std::string& name) const {
  const io::NameMatch match = column_names_.match(name);
  return match.absent() ? nullptr : &columns_[match.candidates.front()];
}

bool Formulas::is_stored_number(std::size_t formula) const {
  const std::optional<std::string>& name = formulas_[formula].column;
  const io::ColumnInfo* column = name ? find_column(*name) : nullptr;
  return column != nullptr && column->type != ColumnType::cell && column->type != ColumnType::text;
}

bool Formulas::is_cell(std::size_t formula) const {
  while (formulas_[formula].function.guard == Guard::branches &&
         formulas_[formula].function.result == Type::any)
    formula = formulas_[formula].arguments.back();
  const std::optional<std::string>& name = formulas_[formula].column;
  const io::ColumnInfo* column = name ? find_column(*name) : nullptr;
  return column != nullptr && column->type == ColumnType::cell;
}

std::size_t Formulas::add_term(const Syntax& syntax, const Term& term, std::vector<std::size_t> arguments) {
  switch (term.form) {
    case Form::number: return add_constant(number_of(syntax, term));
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
  if (!knows(term.text)) {
    const std::string problem = fmt::format("there is no column {}; there are {}",
                                            detail::in_quotes(term.text), list_names(columns_, lets_));
    throw syntax.mistake(term.at, problem, Error::Kind::input);
  }
  if (const io::NameMatch match = column_names_.match(term.text);
      match.ambiguous() && !match.exact && !lets_.contains(term.text)) {
    const std::string names = detail::listed(match.candidates.size(), [&](std::size_t i) {
      return detail::in_quotes(columns_[match.candidates[i]].name);
    });
    throw syntax.mistake(term.at, "the name fits several columns: " + names, Error::Kind::input);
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
    return add_function(syntax, term, function, std::move(operands));
  };

  if (name == "in" && arguments.size() > 1) return add_membership(syntax, term, arguments);
  if (name == "bin") {
    Function bins = bin_function(syntax, term);
    bins.kernel.target<Bins>()->float16 = formulas_[arguments[0]].float16;
    return add_checked(syntax, term, std::move(bins), {arguments[0]});
  }
  if ((name == "-" || name == "+") && arguments.size() == 1) {
    const std::size_t product = call("*", {arguments[0], add_constant(std::int64_t{name == "-" ? -1 : 1})});
    formulas_[product].function.float32 = Float32::kept;
    formulas_[product].float16 = formulas_[arguments[0]].float16;
    return product;
  }
  if (name == "^" && is_literal(1, Form::number, "2")) return call("*", {arguments[0], arguments[0]});
  if ((name == "==" || name == "!=") && (is_literal(0, Form::text, "") || is_literal(1, Form::text, ""))) {
    // An empty cell is missing, so a plain comparison would never find one.
    const std::size_t other = arguments[is_literal(0, Form::text, "") ? 1 : 0];
    const std::size_t empty = call("missing", {call("text", {other})});
    return name == "==" ? empty : call("not", {empty});
  }
  if (name == "attr" && !arguments.empty() && syntax.terms[term.arguments[0]].form != Form::text) {
    throw syntax.mistake(term.at, "attr takes a path in double quotes, such as \"/Header/BoxSize\"");
  }
  if (name == "extract" && arguments.size() == 2) {
    const Term& pattern = syntax.terms[term.arguments[1]];
    const std::string problem = pattern.form == Form::text ? why_not_a_pattern(pattern.text) : "";
    if (!problem.empty())
      throw syntax.mistake(pattern.at, "not a regular expression: " + detail::printable(problem));
  }
  return call(name, std::move(arguments));
}

std::size_t Formulas::add_function(const Syntax& syntax, const Term& term, std::string_view name,
                                   std::vector<std::size_t> arguments) {
  const Function* found = find_function(name, arguments.size());
  if (found == nullptr) throw syntax.mistake(term.at, why_no_function(name, arguments.size()));
  Function function = *found;
  if (function.variadic) function.parameters.resize(arguments.size(), found->parameters.back());

  if (name == "min" || name == "max") {
    if (is_stored_number(arguments[0]) || is_stored_number(arguments[1])) {
      function.parameters = {Type::number, Type::number};
      function.result = Type::number;
    }
  } else if (function.guard == Guard::branches) {
    // Otherwise the cell 5 and the number 5 would be two values of one column.
    if ((is_stored_number(arguments[1]) && is_cell(arguments[2])) ||
        (is_cell(arguments[1]) && is_stored_number(arguments[2])))
      function.parameters[1] = function.parameters[2] = function.result = Type::number;
  } else if (name == "from_epoch" && formulas_[arguments[0]].time_column) {
    function = function_of_epoch(name, true);
    arguments.push_back(*formulas_[arguments[0]].time_column);
  } else if (function.parameters == std::vector{Type::time} &&
             formulas_[arguments[0]].function.name == "from_epoch") {
    // Use the number directly, and skip the round trip through text.
    arguments = formulas_[arguments[0]].arguments;
    return add(function_of_epoch(name, arguments.size() == 2), arguments);
  }
  return add_checked(syntax, term, std::move(function), std::move(arguments));
}

/// The literals go into one set. Each other member gets its own comparison.
std::size_t Formulas::add_membership(const Syntax& syntax, const Term& term,
                                     const std::vector<std::size_t>& arguments) {
  std::vector<Value> literals;
  std::vector<std::size_t> tests;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const Term& member = syntax.terms[term.arguments[i]];
    const std::optional<Value> literal = listed_value(syntax, member);
    if (!literal) {
      const Term equality{Form::call, "==", term.at, {term.arguments[0], term.arguments[i]}};
      tests.push_back(add_call(syntax, equality, {arguments[0], arguments[i]}));
      continue;
    }
    literals.push_back(formulas_[arguments[0]].float16 ? nearest_float16(*literal) : *literal);
    if ((member.form == Form::text) != std::holds_alternative<std::string_view>(literals.front())) {
      throw syntax.mistake(member.at, "a list holds numbers or text, and not both");
    }
  }
  if (!literals.empty())
    tests.insert(tests.begin(), add_checked(syntax, term, membership_function(literals), {arguments[0]}));
  std::size_t any = tests.front();
  for (std::size_t i = 1; i < tests.size(); ++i) any = add(*find_function("or", 2), {any, tests[i]});
  return any;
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

std::optional<std::size_t> Formulas::time_column_of(const Function& function,
                                                    const std::vector<std::size_t>& arguments) const {
  if (!function.parameters.empty() && function.parameters.back() == Type::time) {
    const bool is_epoch = function.name == "epoch" && formulas_[arguments.back()].column;
    return is_epoch ? std::optional(arguments.back()) : std::nullopt;
  }
  const auto time_of = [&](std::size_t i) { return formulas_[arguments[i]].time_column; };
  const bool is_duration = function.name == "-" && time_of(0) && time_of(1);
  if (is_duration || function.float32 == Float32::compared) return std::nullopt;
  for (std::size_t i = function.guard == Guard::branches ? 1 : 0; i < arguments.size(); ++i) {
    if (time_of(i)) return time_of(i);
  }
  return std::nullopt;
}

bool Formulas::round_beside_float16(std::span<std::size_t> values) {
  const auto is_literal = [&](std::size_t value) { return formulas_[value].literal; };
  const auto fits = [&](std::size_t value) { return is_literal(value) || formulas_[value].float16; };
  if (std::ranges::all_of(values, is_literal) || !std::ranges::all_of(values, fits)) return false;
  for (std::size_t& value : values) {
    if (is_literal(value) && formulas_[value].function.result == Type::number)
      value = add(float16_rounding(), {value});
  }
  return true;
}

std::size_t Formulas::add(Function function, std::vector<std::size_t> arguments) {
  const bool literal = !function.reads_file && std::ranges::all_of(arguments, [&](std::size_t argument) {
    return formulas_[argument].literal;
  });
  const bool meets_float16 =
      (function.float32 == Float32::compared || function.float32 == Float32::kept) &&
      round_beside_float16(std::span(arguments).subspan(function.guard == Guard::branches ? 1 : 0));
  const bool float16 = meets_float16 && function.float32 == Float32::kept;
  bool numeric = function.result != Type::text;
  if (function.result == Type::any && function.float32 == Float32::kept) {
    numeric = formulas_[arguments.end()[-2]].numeric && formulas_[arguments.back()].numeric;
  }
  const std::optional<std::size_t> time_column = time_column_of(function, arguments);
  formulas_.push_back({std::move(function), std::move(arguments), std::nullopt, label_, numeric, time_column,
                       literal, float16});
  return formulas_.size() - 1;
}

}  // namespace fanin::table::expression
