#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/base/error.hpp"

namespace fanin::table::expression {

struct Term {
  enum class Form { number, text, name, quoted_name, call };

  Form form;
  std::string text;    ///< Without quotes. For a call: the function's name, or the operator.
  std::size_t at = 0;  ///< Its offset in the source.
  std::vector<std::size_t> arguments;
};

/// One argument of the command line, parsed.
struct Syntax {
  std::string option;  ///< Such as "--let", for messages.
  std::string source;
  std::string name;         ///< What a let defines.
  std::vector<Term> terms;  ///< Arguments come before their call, so the last is the whole expression.

  /// An error that shows the source with a caret under offset `at`.
  Error mistake(std::size_t at, std::string_view problem, Error::Kind kind = Error::Kind::usage) const;
};

// Both throw a `mistake`.

Syntax parse_expression(std::string option, std::string source);
/// "NAME=EXPRESSION".
Syntax parse_let(std::string source);

}  // namespace fanin::table::expression
