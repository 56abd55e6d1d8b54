#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "table/expression/syntax.hpp"

// Inspects and rewrites parsed expressions, so that they can move to another place in a plan.

namespace fanin::table::expression {

/// The names of the columns and lets that it uses.
std::vector<std::string> column_names(const Syntax& syntax);
/// Renames each of those. Returns nothing if `rename` has no new name for one of them.
std::optional<Syntax> renamed(Syntax syntax,
                              detail::FunctionRef<std::optional<std::string>(const std::string&)> rename);

/// The calls of `file`, `attr` and `row`, whose values depend on where a row comes from. Each is in a
/// canonical spelling, such as `attr("/Header/MassTable")[1]`.
std::vector<std::string> origin_calls(const Syntax& syntax);
bool is_origin_call(const std::string& text);
/// Whether the term is such as `attr("/Header/MassTable")[type]`, which is not among those calls.
bool has_computed_index(const Syntax& syntax, const Term& term);
/// Replaces those calls for which `column_for` names a column.
Syntax without_origin_calls(
    Syntax syntax,
    detail::FunctionRef<std::optional<std::string>(const std::string&, const Term&)> column_for);

/// Splits a condition at its top-level `and`s, from left to right.
std::vector<Syntax> conjuncts(const Syntax& condition);

/// A name as an expression.
std::string back_quoted(const std::string& name);

}  // namespace fanin::table::expression
