#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/names.hpp"
#include "table/expression/functions.hpp"
#include "table/expression/syntax.hpp"

namespace fanin::table::expression {

/// A column, or a function of earlier formulas.
struct Formula {
  Function function;  ///< With its types resolved as far as possible. A column has only a result type, `any`.
  std::vector<std::size_t> arguments;
  std::optional<std::string> column;
  std::string label;     ///< The option that it is part of, for messages.
  bool numeric = false;  ///< Whether it seems to give numbers.
  /// For a time computed from `epoch` of a column: that column, whose calendar `from_epoch` needs. A column
  /// with an `epoch_calendar` refers to itself.
  std::optional<std::size_t> time_column;
  bool literal = false;  ///< It is computed from literals alone.
  bool float16 = false;  ///< It hands on the values of a float16 column, or literals.
};

/// Semantic analysis: resolves names and checks types. Formulas are identified by their index.
class Formulas {
 public:
  explicit Formulas(std::vector<io::ColumnInfo> columns);

  const Formula& operator[](std::size_t index) const { return formulas_[index]; }

  /// In later expressions, the let shadows any column of the same name.
  std::size_t add_let(const Syntax& syntax);
  std::size_t add_condition(const Syntax& syntax);
  std::size_t add_expression(const Syntax& syntax);
  /// Resolves `name` to a let or a column. An unknown name is assumed to be a column, which the reader checks
  /// later.
  std::size_t add_name(const std::string& name);
  /// Converts `formula` to the type that a request with this reading expects.
  std::size_t add_reading(std::size_t formula, io::Reading reading);

  /// Whether a let or a column has this name.
  bool knows(const std::string& name) const;
  /// Among the input's columns. The first, if several match.
  const io::ColumnInfo* find_column(const std::string& name) const;
  /// Whether adding this expression keeps the program within the limit on terms.
  bool has_room_for(const Syntax& syntax) const;

 private:
  std::optional<std::size_t> find_let(const std::string& name) const;
  bool is_stored_number(std::size_t formula) const;
  /// Whether it is a column of a text table, or a choice between such columns.
  bool is_cell(std::size_t formula) const;
  std::optional<std::size_t> time_column_of(const Function& function,
                                            const std::vector<std::size_t>& arguments) const;

  std::size_t add_term(const Syntax& syntax, const Term& term, std::vector<std::size_t> arguments);
  std::size_t add_name(const Syntax& syntax, const Term& term);
  std::size_t add_call(const Syntax& syntax, const Term& term, std::vector<std::size_t> arguments);
  std::size_t add_function(const Syntax& syntax, const Term& term, std::string_view name,
                           std::vector<std::size_t> arguments);
  std::size_t add_membership(const Syntax& syntax, const Term& term,
                             const std::vector<std::size_t>& arguments);
  std::size_t add_checked(const Syntax& syntax, const Term& term, Function function,
                          std::vector<std::size_t> arguments);
  std::size_t add_constant(const Value& value);
  /// Rounds the literals among `values` if the others are float16. Returns whether they are.
  bool round_beside_float16(std::span<std::size_t> values);
  std::size_t add(Function function, std::vector<std::size_t> arguments);

  std::vector<io::ColumnInfo> columns_;
  io::NameIndex column_names_;
  std::map<std::string, std::size_t> lets_;
  std::vector<Formula> formulas_;
  std::string label_;
  std::size_t terms_ = 0;
};

}  // namespace fanin::table::expression
