#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "table/expression/syntax.hpp"

// Looking into parsed expressions, and changing them, so that they can run in another place of a plan.

namespace fanin::table::expression {

/// The names of the columns and lets that it uses.
std::vector<std::string> column_names(const Syntax& syntax);
/// Replaces each of those. Returns nothing if `rename` has no answer for one.
std::optional<Syntax> renamed(Syntax syntax,
                              detail::FunctionRef<std::optional<std::string>(const std::string&)> rename);

/// The calls of `file`, `attr` and `row` depend on where a row comes from. This gives them in a standard
/// spelling, such as `attr("/Header/MassTable")[1]`.
std::vector<std::string> origin_calls(const Syntax& syntax);
bool is_origin_call(const std::string& text);
/// Whether the term is such as `attr("/Header/MassTable")[type]`, which is not among those calls.
bool has_computed_index(const Syntax& syntax, const Term& term);
/// Replaces those calls for which `column_for` names a column.
Syntax without_origin_calls(
    Syntax syntax,
    detail::FunctionRef<std::optional<std::string>(const std::string&, const Term&)> column_for);

/// The conditions that `and` joins at its top, from left to right.
std::vector<Syntax> conjuncts(const Syntax& condition);

/// A name as an expression.
std::string back_quoted(const std::string& name);

}  // namespace fanin::table::expression
