#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/error.hpp"

namespace fanin::table::expression {

struct Term {
  enum class Form { number, text, name, quoted_name, call };

  Form form;
  std::string text;    ///< Without quotes. For a call: the function's name, or the operator.
  std::size_t at = 0;  ///< Its offset in the source.
  std::vector<std::size_t> arguments;
};

/// An expression, parsed. `attr("/a")[1]` is the call `attr("/a",1)`, `x in (a,b)` the call `in(x,a,b)`, and
/// `x not in (a,b)` a `not` of that.
struct Syntax {
  std::string option;  ///< Labels it in messages: a `detail::setting`, such as that of "let".
  std::string source;
  std::string name;         ///< What a let defines.
  std::vector<Term> terms;  ///< In postfix order, so the last term is the root.

  /// An error that shows the source with a caret under offset `at`.
  Error mistake(std::size_t at, std::string_view problem, Error::Kind kind = Error::Kind::usage) const;
};

// Both throw a `mistake`.

Syntax parse_expression(std::string option, std::string source);
/// "NAME=EXPRESSION".
Syntax parse_let(std::string option, std::string source);

}  // namespace fanin::table::expression
